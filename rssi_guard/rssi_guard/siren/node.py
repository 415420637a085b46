"""The siren node. It always has a process of its own, so that it outlives the detector."""

import time
from typing import Any

from rssi_common import topics
from rssi_common.causes import Cause
from rssi_common.entry import spin
from rssi_common.health import ERROR, OK, Status
from rssi_common.node import VehicleNode, notice
from rssi_guard.siren.decision import Decision
from rssi_guard.siren.outputs import Command, Relay
from rssi_guard.siren.settings import SirenSettings


class SirenNode(VehicleNode[SirenSettings]):
    """Sounds on an unacknowledged alarm, and when `alarm` stops coming."""

    def __init__(self, **options: Any) -> None:
        super().__init__(SirenSettings, **options)
        self._outputs: dict[str, Relay | Command] = {}
        if self.settings.serial:
            self._outputs['relay'] = Relay(self.settings)
        if self.settings.command:
            self._outputs['command'] = Command(self.settings, self.vehicle.resolve('.'))
        self._decision = Decision(self.settings, time.monotonic())
        self._reason = ''
        self._update()
        self.subscribe(topics.ALARM, self._on_alarm)
        self.every(0.2, self._update)
        self.report_status(self._status)
        self.health.add('outputs', self._health)

    def close(self) -> None:
        for output in self._outputs.values():
            output.close()

    def _on_alarm(self, state: Any) -> None:
        self._decision.hear(state.sounding, time.monotonic())
        self._update()

    def _update(self) -> None:
        now_s = time.monotonic()
        reason = self._decision.reason(now_s)
        if reason != self._reason:
            self._reason = reason
            self.get_logger().warning(f'sounding: {reason}' if reason else 'silent again')
        for output in self._outputs.values():
            output.update(reason, now_s)

    def _problems(self) -> dict[str, str]:
        return {name: text for name, each in self._outputs.items() if (text := each.problem)}

    def _status(self) -> tuple[bool, list[Any]]:
        problems = self._problems()
        return len(problems) < len(self._outputs), [
            notice(Cause.OUTPUT_FAILED, problem, subject=f'siren {name}')
            for name, problem in problems.items()
        ]

    def _health(self) -> Status:
        if problems := self._problems():
            return Status(ERROR, '; '.join(problems.values()))
        return Status(OK, f'sounding: {self._reason}' if self._reason else 'ready')


def main() -> None:
    spin(SirenNode)


if __name__ == '__main__':
    main()
