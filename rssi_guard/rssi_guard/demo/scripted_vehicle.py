"""A simulated vehicle without tags or nodes. Its journal and its uplink are the real ones."""

import shutil
import threading
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from rssi_centre import broker_setup
from rssi_centre.settings import CentreSettings
from rssi_common import journal
from rssi_common.causes import Cause, Level
from rssi_common.clock import steady_time
from rssi_common.events import Event, Kind, Position, Sighting
from rssi_common.mqtt import topic_name
from rssi_common.vehicle import load_vehicle
from rssi_outputs.uplink.client import UplinkClient
from rssi_outputs.uplink.payloads import Payload
from rssi_outputs.uplink.settings import UplinkSettings

_DEGREES_A_SECOND = 1e-4  # about 40 km/h


def install_account(centre: CentreSettings, name: str, folder: Path) -> dict[str, Any]:
    """Copy a vehicle's files from the centre's folder, and return its `uplink` section."""
    source = centre.folder / broker_setup.VEHICLES / topic_name(name)
    shutil.copytree(source, folder, dirs_exist_ok=True)
    return YAML(typ='safe').load(source / broker_setup.UPLINK_FILE)['uplink']


def scripted_state(
    shipment: str, packages: list[str], alarms: dict[str, Event], head: journal.Head, seen: Sighting
) -> Payload:
    """Return the state of a vehicle with these packages guarded, and these in alarm."""

    def package(name: str) -> Payload:
        conditions = [
            {'level': 'alarm', 'cause': alarm.cause, 'subject': '', 'since': alarm.stamp}
            | {'present': True, 'acknowledged_by': ''}
            for alarm in filter(None, [alarms.get(name)])
        ]
        level = 'alarm' if conditions else 'normal'
        return {'tag': name, 'custody': 'guarded', 'level': level, 'conditions': conditions}

    return {
        'shipment': shipment,
        'shipment_open': bool(packages),
        'secure': bool(packages) and not alarms,
        'why_not_secure': [Cause.OUTSIDE.value] if alarms else [] if packages else ['empty'],
        'level': 'alarm' if alarms else 'normal' if packages else 'unknown',
        'sounding': bool(alarms),
        'faults': [],
        'stamp': seen.stamp,
        'position': asdict(seen)['position'],
        'journal': {'sequence': head.sequence, 'hash': head.hash},
        'packages': {name: package(name) for name in packages},
        'conditions': [],
        'last_inside': {
            name: asdict(alarms[name].last_inside or seen if name in alarms else seen)
            for name in packages
        },
    }


class ScriptedVehicle:
    """A vehicle of a centre that drives north with its packages guarded, until `close`."""

    def __init__(
        self, centre: CentreSettings, name: str, folder: Path, packages: int, **uplink: Any
    ) -> None:
        number = centre.vehicles.index(name) + 1
        self.name, self._shipment = name, f'S-{100 + number}' if packages else ''
        self.packages = [f'Package {number}-{each + 1}' for each in range(packages)]
        self._start = Sighting(time.time(), Position(48 + number % 7 / 9, 9 + number % 11 / 7))
        self._alarms: dict[str, Event] = {}
        self._lock = threading.Lock()
        section = install_account(centre, name, folder) | uplink
        YAML().dump({'version': 1, 'name': name, 'uplink': section}, folder / 'vehicle.yaml')
        vehicle = load_vehicle(folder / 'vehicle.yaml')
        vehicle.data_path.mkdir()
        self.journal_path = vehicle.data_path / journal.FILE_NAME
        self._journal = journal.Journal(self.journal_path, journal.Head())
        self._record(Event(Kind.STARTED.value))
        for kind in Kind.LISTED, Kind.ARMED:
            self._record(*(Event(kind.value, package=each) for each in self.packages))
        self._client = UplinkClient(vehicle, vehicle.settings(UplinkSettings))
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._drive, name=name, daemon=True)
        self._thread.start()

    def steal(self, *packages: str) -> None:
        """Raise an alarm for each of these packages."""
        alarm = Event(Kind.RAISED.value, level=Level.ALARM, cause=Cause.OUTSIDE.value)
        alarms = {name: replace(alarm, package=name) for name in packages}
        self._record(*alarms.values())
        self._alarms = self._alarms | alarms
        self._report()

    def recover(self) -> None:
        """Have the driver acknowledge every alarm, and put the packages back."""
        alarms, self._alarms = self._alarms.values(), {}
        for kind in Kind.ACKNOWLEDGED, Kind.CLEARED:
            self._record(*(replace(each, kind=kind.value) for each in alarms))
        self._report()

    def close(self) -> None:
        """Switch the vehicle off."""
        self._closing.set()
        self._thread.join()
        self._client.close()

    def _seen(self) -> Sighting:
        assert self._start.position
        now, start = time.time(), self._start.position
        north = (now - self._start.stamp) * _DEGREES_A_SECOND % 10
        return Sighting(now, Position(start.latitude_deg + north, start.longitude_deg))

    def _record(self, *events: Event) -> None:
        seen = self._seen()
        for event in events:
            event.vehicle, event.shipment, event.stamp = self.name, self._shipment, seen.stamp
            event.position, event.last_inside = seen.position, seen if event.package else None
        with self._lock:
            self._journal.add(events)
            self._journal.sync()

    def _report(self) -> None:
        with self._lock:
            head = self._journal.head
            state = scripted_state(self._shipment, self.packages, self._alarms, head, self._seen())
            self._client.status_payloads.update(lambda: state, steady_time())

    def _drive(self) -> None:
        self._report()
        while not self._closing.wait(1):
            self._report()
