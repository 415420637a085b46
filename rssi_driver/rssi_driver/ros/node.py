"""The driver node: tags in, `scans` out."""

import itertools
import secrets
from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

from rssi_common.background import BackgroundWriter
from rssi_common.clock import boot_id, steady_time
from rssi_common.errors import UserError, explain
from rssi_common.keys import Keys, keys_in_force
from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.ros.health import OK, WARN, Status
from rssi_common.ros.node import VehicleNode, notice
from rssi_driver.aggregator import ScanAggregator, ScanBatch
from rssi_driver.clock_file import restore_clocks, save_clocks
from rssi_driver.io_thread import IoThread
from rssi_driver.registry import BoardName, BoardRegistry, make_registry
from rssi_driver.ros.diagnostics import board_status, links_status
from rssi_driver.scan import Scan
from rssi_driver.settings import DriverSettings
from rssi_msgs import msg

SAVE_CLOCKS_S = 30.0
CLOSE_S = 2.0


class DriverNode(VehicleNode[DriverSettings]):
    """The driver node. It reloads the vehicle file and the keys, so new boards need no restart."""

    def __init__(self, **options: Any) -> None:
        super().__init__(DriverSettings, **options)
        self._run = boot_id() + secrets.token_hex(4)
        self._sequence = itertools.count()
        self._scans = self.advertise(topics.SCANS)
        self._file_problems: dict[str, str] = {}
        self._keys = self._first_keys()
        self._aggregator = ScanAggregator(make_registry(self.vehicle, self._keys))
        self._try_file('anchor clocks', self._restore_clocks)
        self._writer = BackgroundWriter('anchor clocks')
        self._io = IoThread(self._aggregator, self.settings, self._publish)

        self.health.add(
            'links', lambda: links_status(self._aggregator, self._io.server, steady_time())
        )
        self.health.add('files', self._files_status)
        self._add_diagnostics(self._aggregator.registry)
        self.watch_vehicle_file(lambda _: self._update_registry())
        self.every(1.0, self._io.check)
        self.every(1.0, partial(self._try_file, 'keys', self._reload_keys))
        self.every(SAVE_CLOCKS_S, self._save_clocks)

    def close(self) -> None:
        self._io.close()
        self._save_clocks()
        self._writer.close(CLOSE_S)

    def _publish(self, batch: ScanBatch) -> None:
        stream = msg.Stream(
            run=self._run,
            sequence=next(self._sequence),
            steady_s=batch.steady_s,
            anchors=list(batch.anchors),
            heartbeat_age_s=array('f', batch.heartbeat_age_s),
            notices=[
                notice(p.cause, p.detail, subject=p.subject, tag=p.tag) for p in batch.problems
            ],
        )
        message = msg.RssiScanArray(stream=stream, scans=[_to_message(s) for s in batch.scans])
        message.header.stamp = self.get_clock().now().to_msg()
        message.header.frame_id = 'base_link'
        self._scans.publish(message)

    def _first_keys(self) -> Keys:
        try:
            return keys_in_force(self.vehicle)
        except (UserError, OSError):
            if self.vehicle.last_good:  # the copy is damaged too, but silence must still alarm
                return Keys()
            raise

    def _reload_keys(self) -> None:
        keys = keys_in_force(self.vehicle)
        if keys != self._keys:
            self._keys = keys
            self._update_registry()

    def _update_registry(self) -> None:
        registry = make_registry(self.vehicle, self._keys)
        for name in self._io.registry.boards.keys() - registry.boards.keys():
            self.health.remove(_component(name))
        self._io.registry = registry
        self._add_diagnostics(registry)

    def _add_diagnostics(self, registry: BoardRegistry) -> None:
        for name in registry.boards:
            self.health.add(_component(name), partial(self._board_status, name))

    def _board_status(self, name: BoardName) -> Status:
        return board_status(self._aggregator.boards.get(name), steady_time())

    def _restore_clocks(self) -> None:
        restore_clocks(self.vehicle.data_path, self._aggregator.anchors, steady_time())

    def _save_clocks(self) -> None:
        save = partial(save_clocks, self.vehicle.data_path, self._aggregator.anchors)
        self._writer.submit(partial(self._try_file, 'anchor clocks', save))

    def _try_file(self, what: str, job: Callable[[], None]) -> None:
        """Do a job with a file. If it fails, guarding goes on with what is known."""
        try:
            job()
            self._file_problems.pop(what, None)
        except (UserError, OSError) as error:
            if self._file_problems.get(what) != explain(error):
                self._file_problems[what] = explain(error)
                self.get_logger().error(explain(error))

    def _files_status(self) -> Status:
        problems = '; '.join(self._file_problems.copy().values())
        return Status(WARN if problems else OK, problems or 'keys and anchor clocks in use')


def _component(name: BoardName) -> str:
    return f'{name[0].name.lower()} {name[1]}'


def _to_message(scan: Scan) -> msg.RssiScan:
    return msg.RssiScan(
        tag=scan.tag,
        steady_s=scan.steady_s,
        status=array('B', scan.status),
        rssi_dbm=array('f', scan.rssi_dbm),
        battery_v=scan.battery_v,
        seal_broken=scan.seal_broken,
        backlog=scan.backlog,
    )


def main() -> None:
    spin(DriverNode)


if __name__ == '__main__':
    main()
