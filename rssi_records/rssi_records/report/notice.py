"""The notice of a missing package: what it is, where it was last, and who was told."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rssi_common import journal, notifications
from rssi_common.causes import Level
from rssi_common.errors import UserError
from rssi_common.events import Event, Kind
from rssi_records.bags.recording import Recording
from rssi_records.report.database import ReportDatabase
from rssi_records.report.journal_reading import newest_event
from rssi_records.report.model import Incident, ShipmentSummary, shipment_key
from rssi_records.report.rendering import render
from rssi_records.report.sources import ReportContent, read_report

MAX_ALARMS = 3  # with the contacts below, they fit one page
MAX_CONTACTS = 8
_CLOCKS_APART_S = 60.0  # the centre's clock may be behind the vehicle's


@dataclass(frozen=True)
class Loss:
    """What the journal says last about the loss of one package."""

    event: Event  # the declaration that it is missing, or else its newest alarm
    recovered: Event | None


def read_loss(
    recording: Recording, database: ReportDatabase, package: str
) -> tuple[ReportContent, Loss]:
    """Read the shipment in which a package was lost."""
    path = recording.path / journal.FILE_NAME
    if not path.exists():
        raise UserError(f"{recording.path} holds no journal. Name a vehicle's data folder")
    later: dict[str, Event] = {}

    def is_loss(event: Event) -> bool:
        if event.package == package:
            later[event.kind] = event
        is_alarm = event.kind == Kind.RAISED and event.level is Level.ALARM
        return event.package == package and (event.kind == Kind.MISSING or is_alarm)

    if not (event := newest_event(path, is_loss, package)):
        cause = 'was not declared missing, and had no alarm' if later else 'is not in the journal'
        raise UserError(f'package "{package}" {cause}')
    report = read_report(recording, database, shipment_key(event), signals=False)
    return report, Loss(event, later.get(Kind.RECOVERED))


def as_notice(report: ReportContent, loss: Loss, folder: Path) -> Iterator[str]:
    """Yield the page in pieces. Refuse if the package's alarm has ended with its return."""
    shipment = report.database.shipment(shipment_key(loss.event))
    package = shipment.package(loss.event.package)
    declared = loss.event if loss.event.kind == Kind.MISSING else None
    alarms = deque[Incident](maxlen=MAX_ALARMS)
    first: Event | None = None
    for alarm in report.database.incidents(shipment.key, Level.ALARM, package.name):
        if _is_of_loss(shipment, alarm, loss.event):
            alarms.append(alarm)
            first = first or alarm.raised
    if not (declared or alarms):
        raise UserError(
            f'package "{package.name}" was not declared missing, and its alarm has ended'
        )
    since = (first or loss.event).stamp - _CLOCKS_APART_S
    until = loss.recovered.stamp if loss.recovered else math.inf
    told = notifications.first_told(folder, since, until)
    return render(
        'notice',
        report,
        shipment=shipment,
        package=package,
        last_inside=loss.event.last_inside or package.last_inside,
        declared=declared,
        recovered=loss.recovered,
        first=first,
        alarms=alarms,
        told=told,
        MAX_CONTACTS=MAX_CONTACTS,
    )


def _is_of_loss(shipment: ShipmentSummary, alarm: Incident, loss: Event) -> bool:
    """Whether an alarm belongs to the loss: the package was not confirmed inside after it."""
    if not alarm.ended:
        return True
    if loss.kind != Kind.MISSING:
        return shipment.closed_without_return(alarm)
    returned = loss.last_inside and loss.last_inside.stamp > alarm.raised.stamp
    return alarm.ended.sequence > loss.sequence or not returned
