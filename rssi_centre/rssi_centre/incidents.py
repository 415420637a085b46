"""Incidents: what needs a person, who took it, their notes and the outcome. Time is an argument."""

import sqlite3
from enum import Enum
from typing import NamedTuple

from rssi_common.errors import UserError

OUTCOMES = ('Package recovered', 'Reported as lost or stolen', 'False alarm', 'Explained', 'Test')
MAX_NOTES = 200
MAX_LOSSES = 10_000  # of one incident
JOIN_S = 60.0  # for this long, further alarms join an incident even if it has been taken
OLDEST_CREDIBLE_S = 7 * 86_400.0  # a time further back may come from a wrong clock


class IncidentKind(str, Enum):
    """What an incident is about, most urgent first."""

    LOSS = 'loss'  # alarms and missing packages
    SILENCE = 'silence'
    CENTRE = 'centre'  # the centre cannot hear or cannot store
    JOURNAL = 'journal'


class ReportedLoss(NamedTuple):
    """One alarm or missing package, with the vehicle's time for it."""

    package: str
    cause: str
    subject: str
    stamp: float


class Incidents:
    """The incidents in the database. Only an operator closes a loss. The caller commits."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add_loss(
        self, vehicle: str, loss: ReportedLoss, now: float, same_within_s: float = 0.01
    ) -> None:
        """Add a loss, unless an event or a state has reported it before."""
        if self._database.execute(
            'SELECT 1 FROM losses WHERE vehicle = ? AND package = ? AND cause = ? AND subject = ? '
            'AND stamp BETWEEN ? AND ?',
            [vehicle, *loss[:3], loss.stamp - same_within_s, loss.stamp + same_within_s],
        ).fetchone():
            return
        newest = self._newest_open(vehicle, IncidentKind.LOSS)
        if newest and (not newest['taken_by'] or now - newest['opened_at'] < JOIN_S):
            incident = newest['id']
        else:
            incident = self._insert(vehicle, IncidentKind.LOSS, '', now)
        if self.count_losses(incident) >= MAX_LOSSES:
            return
        self._database.execute(
            'INSERT INTO losses VALUES (?, ?, ?, ?, ?, ?)', [incident, vehicle, *loss]
        )
        if loss.stamp > now - OLDEST_CREDIBLE_S:
            update = 'UPDATE incidents SET found_at = min(found_at, ?) WHERE id = ?'
            self._database.execute(update, [loss.stamp, incident])

    def begin(self, vehicle: str, kind: IncidentKind, detail: str, now: float) -> None:
        """Open an incident, unless one of this kind is open for the vehicle."""
        if not self._newest_open(vehicle, kind):
            self._insert(vehicle, kind, detail, now)

    def end(self, vehicle: str, kind: IncidentKind, outcome: str, now: float) -> None:
        """Close an incident of the centre or of silence, whose cause has gone."""
        assert kind in (IncidentKind.SILENCE, IncidentKind.CENTRE)
        if incident := self._newest_open(vehicle, kind):
            self._close(incident['id'], outcome, now)

    def take(self, incident: int, operator: str, now: float) -> None:
        """Put an incident in an operator's hands. No further contact is told."""
        self.get_open(incident)
        update = 'UPDATE incidents SET taken_by = ?, next_step_at = NULL WHERE id = ? AND step'
        if not self._database.execute(update, [operator, incident]).rowcount:
            update = 'UPDATE incidents SET taken_by = ? WHERE id = ?'  # the first is still told
            self._database.execute(update, [operator, incident])
        self._note(incident, operator, 'Took the incident.', now)

    def add_note(self, incident: int, operator: str, text: str, now: float) -> None:
        self.get_open(incident)
        if not text.strip():
            raise UserError('Write the note first.')
        if len(self.notes(incident)) >= MAX_NOTES:
            raise UserError(f'An incident holds at most {MAX_NOTES} notes.')
        self._note(incident, operator, text, now)

    def close(
        self, incident: int, operator: str, outcome: str, text: str, losses_seen: int, now: float
    ) -> sqlite3.Row:
        """Close an incident as an operator saw it, and return it."""
        found = self.get_open(incident)
        if outcome not in OUTCOMES:
            raise UserError('Choose an outcome.')
        if losses_seen != self.count_losses(incident):
            raise UserError('A new alarm has joined this incident. Read it, then close again.')
        self._note(incident, operator, f'Closed: {outcome}. {text}'.strip(), now)
        self._close(incident, outcome, now)
        return found

    def get_open(self, incident: int) -> sqlite3.Row:
        query = 'SELECT * FROM incidents WHERE id = ? AND closed_at IS NULL'
        if found := self._database.execute(query, [incident]).fetchone():
            return found
        raise UserError(f'Incident {incident} is not open.')

    def all_open(self) -> list[sqlite3.Row]:
        """Return the open incidents: untaken before taken, then by kind, then oldest first."""
        kinds = [kind.value for kind in IncidentKind]
        found = self._database.execute('SELECT * FROM incidents WHERE closed_at IS NULL')
        return sorted(found, key=lambda r: (bool(r['taken_by']), kinds.index(r['kind']), r['id']))

    def last_closed(self, most: int) -> list[sqlite3.Row]:
        query = (
            'SELECT * FROM incidents WHERE closed_at IS NOT NULL ORDER BY closed_at DESC LIMIT ?'
        )
        return self._database.execute(query, [most]).fetchall()

    def losses(self, incident: int, most: int = MAX_LOSSES) -> list[ReportedLoss]:
        """Return an incident's losses, the last to arrive first."""
        query = (
            'SELECT package, cause, subject, stamp FROM losses WHERE incident = ? '
            'ORDER BY rowid DESC LIMIT ?'
        )
        return [ReportedLoss(*row) for row in self._database.execute(query, [incident, most])]

    def count_losses(self, incident: int) -> int:
        query = 'SELECT count(*) FROM losses WHERE incident = ?'
        return self._database.execute(query, [incident]).fetchone()[0]

    def notes(self, incident: int) -> list[sqlite3.Row]:
        query = 'SELECT at, operator, text FROM notes WHERE incident = ? ORDER BY rowid'
        return self._database.execute(query, [incident]).fetchall()

    def _newest_open(self, vehicle: str, kind: IncidentKind) -> sqlite3.Row | None:
        query = (
            'SELECT * FROM incidents WHERE vehicle = ? AND kind = ? AND closed_at IS NULL '
            'ORDER BY id DESC LIMIT 1'
        )
        return self._database.execute(query, [vehicle, kind.value]).fetchone()

    def _insert(self, vehicle: str, kind: IncidentKind, detail: str, now: float) -> int:
        inserted = self._database.execute(
            'INSERT INTO incidents (vehicle, kind, detail, opened_at, found_at, next_step_at) '
            'VALUES (?, ?, ?, ?, ?, ?)',
            [vehicle, kind.value, detail, now, now, now],
        )
        assert inserted.lastrowid
        return inserted.lastrowid

    def _note(self, incident: int, operator: str, text: str, now: float) -> None:
        insert = 'INSERT INTO notes VALUES (?, ?, ?, ?)'
        self._database.execute(insert, [incident, now, operator, text])

    def _close(self, incident: int, outcome: str, now: float) -> None:
        self._database.execute(
            'UPDATE incidents SET closed_at = ?, outcome = ?, next_step_at = NULL WHERE id = ?',
            [now, outcome, incident],
        )
