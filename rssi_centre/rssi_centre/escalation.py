"""The escalation chain: who is to be told of which incident, and when. Time is an argument."""

import sqlite3
from collections.abc import Sequence

from rssi_centre.settings import Contact

FIRST_RETRY_S = 2.0
LONGEST_RETRY_S = 300.0


class Escalation:
    """Tells the first contact at once, and the next until somebody takes the incident.

    After the last it begins again. A message counts as sent only once it has gone, so a crash can
    repeat one but never loses one. The caller commits.
    """

    def __init__(self, database: sqlite3.Connection, contacts: Sequence[Contact]) -> None:
        self._database, self._contacts = database, contacts

    def advance(self, now: float) -> None:
        """Choose the next contact of each incident whose wait is over."""
        if not self._contacts:
            return
        # A step that lies beyond the longest wait was planned before the clock was set back.
        latest = now + 60 * max(contact.wait_minutes for contact in self._contacts)
        query = (
            'SELECT id, step, taken_by FROM incidents WHERE next_step_at <= ? OR next_step_at > ?'
        )
        for incident, step, taken_by in self._database.execute(query, [now, latest]).fetchall():
            contact = self._contacts[step % len(self._contacts)]
            self._database.execute(
                'INSERT INTO notifications (incident, contact, due_at) VALUES (?, ?, ?) '
                'ON CONFLICT (incident, contact) DO UPDATE SET due_at = excluded.due_at',
                [incident, contact.name, now],
            )
            self._database.execute(
                'UPDATE incidents SET step = step + 1, next_step_at = ? WHERE id = ?',
                [None if taken_by else now + 60 * contact.wait_minutes, incident],
            )

    def due(self, contact: Contact, most: int, now: float) -> list[sqlite3.Row]:
        """Return the incidents of which a contact is to be told now, losses first."""
        return self._database.execute(
            'SELECT incidents.* FROM notifications JOIN incidents ON id = incident '
            'WHERE contact = ? AND (due_at <= ? OR due_at > ?) '
            "ORDER BY kind != 'loss', due_at LIMIT ?",
            [contact.name, now, now + LONGEST_RETRY_S, most],
        ).fetchall()

    def on_sent(self, incident: int, contact: Contact, now: float) -> bool:
        """Note that a message has gone, and return whether it was the first to this contact."""
        where, keys = 'WHERE incident = ? AND contact = ?', [incident, contact.name]
        update = f"UPDATE notifications SET due_at = NULL, failures = 0, problem = '' {where}"
        self._database.execute(update, keys)
        update = f'UPDATE notifications SET sent_at = ? {where} AND sent_at IS NULL'
        return bool(self._database.execute(update, [now, *keys]).rowcount)

    def on_failed(self, incident: int, contact: Contact, problem: str, now: float) -> None:
        """Try again while the incident is open, and do not wait for a contact who was not told."""
        failures, step, closed_at = self._database.execute(
            'SELECT failures, step, closed_at FROM notifications JOIN incidents ON id = incident '
            'WHERE id = ? AND contact = ?',
            [incident, contact.name],
        ).fetchone()
        wait_s = min(FIRST_RETRY_S * 2 ** min(failures, 10), LONGEST_RETRY_S)
        self._database.execute(
            'UPDATE notifications SET due_at = ?, failures = failures + 1, problem = ? '
            'WHERE incident = ? AND contact = ?',
            [None if closed_at else now + wait_s, problem, incident, contact.name],
        )
        if step < len(self._contacts) and self._contacts[step - 1] == contact:
            update = 'UPDATE incidents SET next_step_at = ? WHERE id = ? AND next_step_at NOT NULL'
            self._database.execute(update, [now, incident])

    def notifications(self, incident: int) -> list[sqlite3.Row]:
        """Return each contact who was chosen for an incident, and how that went."""
        query = (
            'SELECT contact, sent_at, failures, problem FROM notifications WHERE incident = ? '
            'ORDER BY rowid'
        )
        return self._database.execute(query, [incident]).fetchall()
