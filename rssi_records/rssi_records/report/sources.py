"""Read a data folder for a report: its journal, and what its bags add to that."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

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
from rssi_records.bags.states import known_head, newest_state, sources_around, states_in
from rssi_records.bags.timeline import Discontinuity, RecordingTimeline
from rssi_records.report.database import ReportDatabase
from rssi_records.report.journal_reading import JournalPart, part_for
from rssi_records.report.model import Gap, Mark
from rssi_records.report.shipments import ShipmentBuilder
from rssi_records.report.signals import CloseUp

MAX_CLOSE_UPS = 24  # for each shipment
_MAX_SUGGESTED = 100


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


def read_report(
    recording: Recording, database: ReportDatabase, only: str | None = None
) -> ReportContent:
    """Read every shipment, or only one. The folder may still be written to meanwhile."""
    path = recording.path / journal.FILE_NAME
    if not (path.exists() or recording.sources):
        raise UserError(
            f"{recording.path} holds neither a journal nor a bag. Name a vehicle's data folder"
        )
    part = part_for(path, only)
    for alarm in part.alarms():
        if alarm.tag and only in (None, alarm.shipment):
            close_ups = database.shipment(alarm.shipment).signals.close_ups
            if len(close_ups) < MAX_CLOSE_UPS:
                close_ups.append(CloseUp(alarm))
    newest = newest_state(recording)
    if part.first:
        recording.sources = list(sources_around(recording, part.first, part.after))
    in_bags = _read_bags(recording, database, only)

    # After the bags, so that a journal which is still growing is not behind them.
    report = ReportContent(database, recording.problems, first_record=part.start.sequence + 1)
    report.archived = not part.start.offset
    if path.exists():
        found = journal.verify_journal(path, part.start, known_head(path, newest))
        report.verification = found if found.count else replace(found, problem='it holds no record')
    builder = ShipmentBuilder(database, only)
    seen = _read_events(part, builder, report) | in_bags
    for name in in_bags:
        if only in (None, name):
            database.show(name)
    builder.finish(_saved(recording) or (newest.saved if newest else None))
    report.missing = list(builder.missing.values())
    if only is not None and not database.names():
        advice = suggest(only, list(seen))
        raise UserError(f'{recording.path} holds no shipment "{only}". {advice}')
    if not (path.exists() or database.names()):
        raise UserError(f'{recording.path} holds no scans, alarm states or events of rssi-guard')
    return report


def _read_events(
    part: JournalPart, builder: ShipmentBuilder, report: ReportContent
) -> dict[str, None]:
    """Return the names of the newest shipments."""
    names: dict[str, None] = {}
    last = None
    entries = part.entries(report.database.recorded())
    for entry in tqdm(entries, unit='record', delay=2, disable=None, leave=False):
        builder.add(entry)
        names[entry.event.shipment] = None
        if len(names) > _MAX_SUGGESTED:
            names = dict.fromkeys(islice(names, 1, None))
        if entry.mark:
            report.marks[entry.mark] += 1
        if entry.mark in (None, Mark.EDITED):
            last = entry.event
    if last and last.kind != Kind.STOPPED:
        report.notes.append('The record does not end with a stop: it goes on, or was cut off')
    return names


def _read_bags(recording: Recording, database: ReportDatabase, only: str | None) -> dict[str, None]:
    """Return the names of the shipments that they hold."""
    timeline = RecordingTimeline(recording)
    names: dict[str, None] = {}
    blocks = (part for part in recording if isinstance(part, MessageBlock))
    for name, block in (piece for each in blocks for piece in timeline.by_shipment(each)):
        for message in recording.decoded(block.on(EVENTS)):
            try:
                database.add_recorded(event_from_message(message))
            except ValueError:
                recording.note_malformed(EVENTS)
        segments = list(timeline.segments(name, block))
        while timeline.breaks:
            _add_gaps(database, timeline.breaks.pop())
        states = block.on(ALARM)
        if segments or states:
            names[name] = None
            if only in (None, name):
                shipment = database.shipment(name)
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
