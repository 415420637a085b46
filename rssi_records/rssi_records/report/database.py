"""A temporary SQLite file for all of a report that grows with the journal. Memory then does not."""

import pickle
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from rssi_common.causes import Level
from rssi_common.events import Event
from rssi_records.report.model import Gap, Incident, ShipmentSummary, TimelineEntry, shipment_key
from rssi_records.report.sections import Section

Row = TypeVar('Row')

# Names are stored as their `ascii`, since an edited journal may hold text that SQLite refuses.
# Objects are pickled. The file has no name, so nothing but this process can write to it.
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA temp_store = FILE;
CREATE TABLE recorded (sequence, id, event, PRIMARY KEY (sequence, id));
CREATE TABLE shipments (key PRIMARY KEY, summary);
CREATE TABLE shown (key PRIMARY KEY);
CREATE TABLE timeline (shipment, entry);
CREATE INDEX timeline_of ON timeline (shipment);
CREATE TABLE custody (shipment, package, stamp, custody);
CREATE INDEX custody_of ON custody (shipment, package);
CREATE TABLE incidents (
    shipment, package, level, cause, raised, carried_over, acknowledged, closed, declared_false,
    id, ended
);
CREATE INDEX alarms ON incidents (id) WHERE id IS NOT NULL;
CREATE INDEX incidents_of ON incidents (shipment, level, package);
CREATE INDEX standing ON incidents (package, level, cause) WHERE ended IS NULL;
CREATE TABLE gaps (shipment, start, end, only_if_guarded, gap);
CREATE INDEX gaps_of ON gaps (shipment, start);
CREATE TABLE unguarded (start, end);
CREATE INDEX unguarded_from ON unguarded (start);
"""
_UPDATE = 'UPDATE incidents INDEXED BY standing SET {0} = ? WHERE ended IS NULL AND {0} IS NULL'
_SAME = 'package = ? AND level = ? AND cause = ?'


class Rows(Generic[Row]):
    """The result of a query, which is read anew each time."""

    def __init__(
        self,
        file: sqlite3.Connection,
        query: str,
        values: tuple[Any, ...],
        make: Callable[..., Row],
    ) -> None:
        self._file, self._query, self._values, self._make = file, query, values, make

    def __iter__(self) -> Iterator[Row]:
        return (self._make(*row) for row in self._file.execute(self._query, self._values))

    def __len__(self) -> int:
        unordered = self._query.rpartition(' ORDER BY')[0]
        return self._file.execute(f'SELECT count(*) FROM ({unordered})', self._values).fetchone()[0]


class ReportDatabase:
    """The shipments of a report. Only the summary that was asked for last is in memory."""

    def __init__(self, sections: Sequence[type[Section]] = ()) -> None:
        self._sections = sections
        self._file = sqlite3.connect('')
        self._file.executescript(_SCHEMA)
        self._run = self._file.execute
        self._current: ShipmentSummary | None = None

    def close(self) -> None:
        self._file.close()

    def shipment(self, key: str) -> ShipmentSummary:
        """Return a summary to read or change, until another is asked for."""
        if not self._current or self._current.key != key:
            self._save_current()
            found = self._run('SELECT summary FROM shipments WHERE key = ?', [ascii(key)])
            new = ShipmentSummary(key, sections=[section() for section in self._sections])
            self._current = next((_load(data) for (data,) in found), new)
        return self._current

    def show(self, key: str) -> None:
        """Give a shipment the next place in the report, unless it has one."""
        self._run('INSERT OR IGNORE INTO shown VALUES (?)', [key.encode(errors='surrogatepass')])

    def show_last(self, key: str) -> None:
        """Move a shipment that is shown to the end."""
        query = 'UPDATE shown SET rowid = (SELECT max(rowid) + 1 FROM shown) WHERE key = ?'
        self._run(query, [key.encode(errors='surrogatepass')])

    def shown(self) -> Rows[str]:
        """Return the keys of the shipments that are shown, in their order."""
        return Rows(self._file, 'SELECT key FROM shown ORDER BY rowid', (), _name)

    def shipments(self) -> Iterator[ShipmentSummary]:
        return map(self.shipment, self.shown())

    def add_recorded(self, event: Event) -> None:
        """Take an event of a bag."""
        values = min(event.sequence, 2**62), ascii(event.id), pickle.dumps(event)
        self._run('INSERT OR REPLACE INTO recorded VALUES (?, ?, ?)', values)

    def recorded(self) -> Rows[Event]:
        return Rows(self._file, 'SELECT event FROM recorded ORDER BY sequence', (), _load)

    def add_entry(self, entry: TimelineEntry) -> None:
        values = ascii(shipment_key(entry.event)), pickle.dumps(entry)
        self._run('INSERT INTO timeline VALUES (?, ?)', values)

    def timeline(self, shipment: str) -> Rows[TimelineEntry]:
        query = 'SELECT entry FROM timeline WHERE shipment = ? ORDER BY rowid'
        return Rows(self._file, query, (ascii(shipment),), _load)

    def add_custody(self, event: Event, custody: str) -> None:
        values = ascii(shipment_key(event)), ascii(event.package), event.stamp, custody
        self._run('INSERT INTO custody VALUES (?, ?, ?, ?)', values)

    def custody(self, shipment: str, package: str) -> Iterator[tuple[float, str]]:
        """Yield a package's changes of custody, with their times."""
        query = 'SELECT stamp, custody FROM custody WHERE shipment = ? AND package = ?'
        return self._run(f'{query} ORDER BY rowid', [ascii(shipment), ascii(package)])

    def add_incident(self, shipment: str, incident: Incident) -> None:
        raised = incident.raised
        later = incident.acknowledged, incident.closed, incident.declared_false
        values = (
            *(ascii(shipment), *_key(raised), pickle.dumps(raised), incident.carried_over),
            *(each and pickle.dumps(each) for each in later),
            ascii(raised.id) if raised.level is Level.ALARM else None,
        )
        self._run('INSERT INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)', values)

    def declare_false(self, alarm_id: str, declaration: Event | None) -> None:
        """Note that an alarm was declared false, or with None that this was withdrawn."""
        values = declaration and pickle.dumps(declaration), ascii(alarm_id)
        self._run('UPDATE incidents SET declared_false = ? WHERE id = ?', values)

    def is_standing(self, shipment: str, raised: Event) -> bool:
        query = f'SELECT 1 FROM incidents INDEXED BY standing WHERE ended IS NULL AND {_SAME}'
        values = *_key(raised), ascii(shipment)
        return bool(self._run(f'{query} AND shipment = ?', values).fetchone())

    def acknowledge(self, event: Event) -> None:
        """Note an event in the standing incidents of its package, level and cause."""
        query = f'{_UPDATE.format("acknowledged")} AND {_SAME}'
        self._run(query, [pickle.dumps(event), *_key(event)])

    def end(self, event: Event) -> None:
        """End the standing incidents of an event's package, level and cause."""
        self._run(f'{_UPDATE.format("ended")} AND {_SAME}', [pickle.dumps(event), *_key(event)])

    def close_alarms(self, event: Event) -> None:
        """Note an event in the standing alarms of its package."""
        query = f'{_UPDATE.format("closed")} AND package = ? AND level = ?'
        self._run(query, [pickle.dumps(event), ascii(event.package), Level.ALARM.value])

    def end_all_but_alarms(self, event: Event) -> None:
        query = f'{_UPDATE.format("ended")} AND level != ?'
        self._run(query, [pickle.dumps(event), Level.ALARM.value])

    def incidents(self, shipment: str, level: Level, package: str | None = None) -> Rows[Incident]:
        """Return those of a shipment, or of one of its packages, in the order of their raising."""
        query = 'SELECT raised, carried_over, acknowledged, closed, ended, declared_false'
        query += ' FROM incidents WHERE shipment = ? AND level = ?'
        values: tuple[str | int, ...] = ascii(shipment), level.value
        if package is not None:
            query, values = f'{query} AND package = ?', (*values, ascii(package))
        return Rows(self._file, f'{query} ORDER BY rowid', values, _incident)

    def add_gap(self, shipment: str, gap: Gap, only_if_guarded: bool = False) -> None:
        values = ascii(shipment), gap.start, gap.end, only_if_guarded, pickle.dumps(gap)
        self._run('INSERT INTO gaps VALUES (?, ?, ?, ?, ?)', values)

    def add_unguarded(self, start: float, end: float) -> None:
        """Note a time in which no package was in custody."""
        self._run('INSERT INTO unguarded VALUES (?, ?)', [start, end])

    def gaps(self, shipment: str) -> Rows[Gap]:
        until = 'SELECT end FROM unguarded WHERE start <= gaps.start + 1 ORDER BY start DESC'
        query = (
            'SELECT gap FROM gaps WHERE shipment = ? '
            f'AND NOT (only_if_guarded AND ifnull(({until}) + 1 >= end, 0)) ORDER BY start'
        )
        return Rows(self._file, query, (ascii(shipment),), _load)

    def _save_current(self) -> None:
        if self._current:
            values = ascii(self._current.key), pickle.dumps(self._current)
            self._run('INSERT OR REPLACE INTO shipments VALUES (?, ?)', values)


def _key(event: Event) -> tuple[str, int, str]:
    return ascii(event.package), event.level.value, ascii((event.cause, event.subject))


def _name(data: bytes) -> str:
    return data.decode(errors='surrogatepass')


def _load(data: bytes | None) -> Any:
    return data and pickle.loads(data)


def _incident(raised: bytes, carried_over: int, *later: bytes | None) -> Incident:
    return Incident(_load(raised), bool(carried_over), *map(_load, later))
