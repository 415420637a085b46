"""The dose node."""

import json
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from std_msgs.msg import UInt32

from rssi_common.causes import Cause, Level
from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.sensor_report import Finding, Report
from rssi_common.storage import write_atomic
from rssi_common.versioned import MALFORMED
from rssi_msgs import msg
from rssi_sensors.dose.counter import SerialCounter
from rssi_sensors.dose.half_lives import half_life_s
from rssi_sensors.dose.load import load_from_message
from rssi_sensors.dose.monitor import DoseMonitor
from rssi_sensors.dose.settings import DoseSettings
from rssi_sensors.ros.sensor_node import SensorNode


class DoseNode(SensorNode[DoseSettings]):
    """Watches the load's count rate, from a serial counter or from `counts`."""

    def __init__(self, **options: Any) -> None:
        super().__init__(DoseSettings, **options)
        self._monitor = DoseMonitor(self.settings, time.monotonic())
        self._half_lives_s: dict[str, float] | None = None
        self._path = self.vehicle.data_path / 'dose.json'
        self._disk = ThreadPoolExecutor(1)  # a finding never waits for the disk
        self._writing: Future[None] | None = None
        self._saved: dict[str, Any] | None = None
        self._unreadable = self._unwritable = ''
        self._restore()
        self._counter = SerialCounter(self.settings) if self.settings.serial else None
        if self._counter:
            self.every(0.1, self._read_counter)
        else:
            self.subscribe(topics.COUNTS, self._on_counts)
        self.subscribe(topics.SHIPMENT, self._on_shipment)
        self.subscribe(topics.ALARM, self._on_alarm)
        self.every(1.0, self._save)

    def assess(self) -> Report:
        link_problem = self._counter.problem if self._counter else ''
        report = self._monitor.report(self._now(), time.monotonic(), link_problem)
        if problem := self._unwritable or self._unreadable:
            fault = Finding(Level.FAULT, Cause.SENSOR_FAILED, problem, self._path.name)
            return replace(report, findings=[*report.findings, fault])
        return report

    def close(self) -> None:
        if self._counter:
            self._counter.close()
        self._save()
        self._disk.shutdown()

    def _now(self) -> float:
        return float(self.get_clock().now().nanoseconds / 1e9)

    def _on_shipment(self, shipment: msg.Shipment) -> None:
        self._half_lives_s = {each.name: half_life_s(each.nuclide) for each in shipment.packages}

    def _on_alarm(self, state: msg.AlarmState) -> None:
        guard = self._monitor.guard
        # Until `shipment` arrives, keep the half-life that was saved.
        known = self._half_lives_s or dict.fromkeys(guard.load.packages, guard.load.half_life_s)
        guard.set_load(load_from_message(state, known), self._now())
        if guard.load.released or not guard.load.packages:
            self._unreadable = ''

    def _on_counts(self, counts: UInt32) -> None:
        self._count(counts.data)

    def _read_counter(self) -> None:
        for count in self._counter.read(time.monotonic()) if self._counter else ():
            self._count(count)

    def _count(self, count: int) -> None:
        before = self._monitor.guard.finding
        self._monitor.count(count, self._now(), time.monotonic())
        if self._monitor.guard.finding != before:
            self.publish_report()

    def _restore(self) -> None:
        try:
            self._monitor.guard.restore(json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            pass
        except (OSError, *MALFORMED) as error:
            self._unreadable = (
                f'what was learned is lost, so a loss before this start is not seen: {error}'
            )

    def _save(self) -> None:
        if self._writing:
            if not self._writing.done():
                return
            error, self._writing = self._writing.exception(), None
            self._unwritable = f'cannot save what was learned: {error}' if error else ''
        state = self._monitor.guard.as_dict()
        if state != self._saved or self._unwritable:
            self._saved = state
            self._writing = self._disk.submit(write_atomic, self._path, json.dumps(state).encode())


def main() -> None:
    spin(DoseNode)


if __name__ == '__main__':
    main()
