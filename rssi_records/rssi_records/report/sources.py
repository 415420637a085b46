"""Read a data folder for a report: its journal, and what its bags add to that."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from tqdm import tqdm

from movement_detector.custody.saved import SavedState
from movement_detector.persistence.snapshot import read_snapshot
from rssi_common import journal
from rssi_common.errors import UserError
from rssi_common.events import Event, Kind
from rssi_common.from_messages import event_from_message
from rssi_common.versioned import MALFORMED
from rssi_common.yaml_file import suggest
from rssi_records.bags.messages import MessageBlock
from rssi_records.bags.recording import ALARM, EVENTS, Recording
from rssi_records.bags.states import (
    by_shipment_id,
    known_head,
    newest_state,
    sources_around,
    states_in,
)
from rssi_records.bags.timeline import Discontinuity, RecordingTimeline
from rssi_records.report.database import ReportDatabase
from rssi_records.report.journal_reading import JournalPart, find_shipment, part_for
from rssi_records.report.local_time import zone_named
from rssi_records.report.measurements import Measurements
from rssi_records.report.model import Gap, Mark, ShipmentSummary, shipment_key
from rssi_records.report.sections import Section
from rssi_records.report.shipments import ShipmentBuilder
from rssi_records.report.signals import CloseUp
from rssi_records.report.track import TrackSection

SECTIONS: list[type[Section]] = [TrackSection, Measurements]
MAX_CLOSE_UPS = 24  # for each shipment
_MAX_SUGGESTED = 100
_MAX_NAMESAKES = 5


@dataclass
class ReportContent:
    """All that the files of a report are written from."""

    database: ReportDatabase
    notes: list[str]
    verification: journal.Verification | None = None  # None without a journal
    first_record: int = 1  # that was verified
    archived: bool = False  # the records before that one are no longer in this journal
    marks: Counter[Mark] = field(default_factory=Counter)
    missing: list[Event] = field(default_factory=list)  # the declarations that still stand
    zone: tzinfo | None = None  # that the user chose
    time_zone: str = ''  # the vehicle's, for the events that are in no shipment

    def zone_of(self, shipment: ShipmentSummary) -> tzinfo | None:
        """Return the zone of a shipment's local times. None is that of this computer."""
        return self.zone or zone_named(shipment.plan.time_zone or self.time_zone)


@contextmanager
def temporary_database() -> Iterator[ReportDatabase]:
    """Yield the database to read a report into, and to write it from."""
    try:
        with closing(ReportDatabase(SECTIONS)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise UserError(f'temporary file: {error}. Set TMPDIR to a folder with room') from None


def read_report(
    recording: Recording,
    database: ReportDatabase,
    shipment: str | None = None,
    *,
    last: bool = False,
    signals: bool = True,
) -> ReportContent:
    """Read every shipment, the last one, or the newest with this id or name.

    Without `signals`, bags are read only if there is no journal. The folder may still be written
    to meanwhile.
    """
    path = recording.path / journal.FILE_NAME
    if not (path.exists() or recording.sources):
        raise UserError(
            f"{recording.path} holds neither a journal nor a bag. Name a vehicle's data folder"
        )
    newest = newest_state(recording)
    chosen, only = None, shipment
    if last or shipment is not None:
        chosen = find_shipment(path, shipment) if path.exists() else None
        only = shipment_key(chosen) if chosen else _key_in_bags(recording, shipment)
    part = part_for(path, chosen or (None if only is None else Event('', shipment=only)))
    if path.exists() and not signals:
        recording.sources = []
    elif part.first:
        recording.sources = list(sources_around(recording, part.first, part.after))
    if recording.sources:
        _plan_close_ups(part, database, only)
    in_bags = _read_bags(recording, database, only)

    # After the bags, so that a journal which is still growing is not behind them.
    report = ReportContent(database, recording.problems, first_record=part.start.sequence + 1)
    report.archived = not part.start.offset
    if path.exists():
        found = journal.verify_journal(path, part.start, known_head(path, newest))
        report.verification = found if found.count else replace(found, problem='it holds no record')
    builder = ShipmentBuilder(database, only)
    seen = _read_events(part, builder, report) | in_bags
    for key in in_bags:
        if only in (None, key) and (key or len(seen) == 1 or _has_packages(database, key)):
            database.show(key)
    builder.finish(_saved(recording) or (newest.saved if newest else None))
    report.missing, report.time_zone = list(builder.missing.values()), builder.time_zone
    if only is not None and not database.shown():
        advice = suggest(only, list(dict.fromkeys(seen.values())))
        raise UserError(f'{recording.path} holds no shipment "{only}". {advice}')
    if not (path.exists() or database.shown()):
        raise UserError(f'{recording.path} holds no scans, alarm states or events of rssi-guard')
    if namesakes := [key for key, name in seen.items() if name == shipment and key != only]:
        ids = ', '.join(namesakes[-_MAX_NAMESAKES:])
        report.notes.append(f'Earlier shipments have the same name. Ask for them by id: {ids}')
    return report


def _has_packages(database: ReportDatabase, key: str) -> bool:
    """Scans that came before the first state, or between shipments, are not a shipment."""
    state = database.shipment(key).last_state
    return bool(state and not state.closed and state.saved.packages)


def _plan_close_ups(part: JournalPart, database: ReportDatabase, only: str | None) -> None:
    for alarm in part.alarms():
        if alarm.tag and only in (None, shipment_key(alarm)):
            close_ups = database.shipment(shipment_key(alarm)).signals.close_ups
            if len(close_ups) < MAX_CLOSE_UPS:
                close_ups.append(CloseUp(alarm))


def _key_in_bags(recording: Recording, shipment: str | None) -> str:
    """Return the key of the newest shipment, or of that with this name, by the bags alone."""
    found = shipment
    if not (recording.path / journal.FILE_NAME).exists():
        for key, name, _ in _pieces(recording, RecordingTimeline(recording)):
            found = key if key and shipment in (None, name) else found
    if found is None and not recording.sources:
        raise UserError(f'{recording.path} holds no shipment')
    return found or ''


def _read_events(
    part: JournalPart, builder: ShipmentBuilder, report: ReportContent
) -> dict[str, str]:
    """Return the names of the newest shipments, by their keys."""
    names: dict[str, str] = {}
    last = None
    entries = part.entries(report.database.recorded())
    for entry in tqdm(entries, unit='record', delay=2, disable=None, leave=False):
        builder.add(entry)
        names[shipment_key(entry.event)] = entry.event.shipment
        if len(names) > _MAX_SUGGESTED:
            del names[next(iter(names))]
        if entry.mark:
            report.marks[entry.mark] += 1
        if entry.mark in (None, Mark.EDITED):
            last = entry.event
    if last and last.kind != Kind.STOPPED:
        report.notes.append('The record does not end with a stop: it goes on, or was cut off')
    return names


def _pieces(
    recording: Recording, timeline: RecordingTimeline
) -> Iterator[tuple[str, str, MessageBlock]]:
    """Yield the recorded messages in pieces, each with the key and the name of its shipment."""
    key = ''
    blocks = (part for part in recording if isinstance(part, MessageBlock))
    for name, block in (piece for each in blocks for piece in timeline.by_shipment(each)):
        for state, piece in by_shipment_id(recording, block):
            if state:
                key = '' if state.closed else state.shipment_id or name
            yield key, name if key else '', piece


def _read_bags(recording: Recording, database: ReportDatabase, only: str | None) -> dict[str, str]:
    """Return the names of the shipments that they hold, by their keys."""
    timeline = RecordingTimeline(recording)
    names: dict[str, str] = {}
    for key, name, block in _pieces(recording, timeline):
        for message in recording.decoded(block.on(EVENTS)):
            try:
                database.add_recorded(event_from_message(message))
            except ValueError:
                recording.note_malformed(EVENTS)
        segments = list(timeline.segments(key, block))
        while timeline.breaks:
            _add_gaps(database, timeline.breaks.pop())
        states = block.on(ALARM)
        if segments or states:
            names[key] = name
            if only in (None, key):
                shipment = database.shipment(key)
                shipment.name = name
                for section in shipment.sections:
                    section.add_block(recording, block)
                for segment in segments:
                    shipment.signals.add(segment)
                if not shipment.first_state:
                    shipment.first_state = next(states_in(recording, states[:1]), None)
                shipment.last_state = next(states_in(recording, states[-1:]), shipment.last_state)
    return names


def _add_gaps(database: ReportDatabase, found: Discontinuity) -> None:
    around = found.before_s, found.after_s
    if found.missing_s:
        gap = Gap('recording', *around, found.missing_s, 'no scans in a bag')
        database.add_gap(found.shipment, gap, only_if_guarded=found.restart)
    if found.step_s:
        detail = f"the computer's clock stepped {'forward' if found.step_s > 0 else 'back'}"
        database.add_gap(found.shipment, Gap('clock_step', *around, abs(found.step_s), detail))


def _saved(recording: Recording) -> SavedState | None:
    with suppress(*MALFORMED, OSError):
        if snapshot := read_snapshot(recording.path):
            return SavedState.from_dict(snapshot.state)
    return None
