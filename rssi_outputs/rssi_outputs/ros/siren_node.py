"""The siren node. It always has a process of its own, so that it outlives the detector."""

import math
import time
from datetime import datetime, timezone
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_srvs.srv import Trigger

from rssi_common.causes import Cause
from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.ros.health import ERROR, OK, WARN, Status
from rssi_common.ros.node import VehicleNode, notice
from rssi_msgs import msg
from rssi_outputs.siren.decision import TEST, SirenDecision
from rssi_outputs.siren.outputs import Command, Relay
from rssi_outputs.siren.settings import SirenSettings


class SirenNode(VehicleNode[SirenSettings]):
    """Sounds on an unacknowledged alarm, when `alarm` stops coming, and for a test."""

    def __init__(self, **options: Any) -> None:
        super().__init__(SirenSettings, **options)
        self._outputs: dict[str, Relay | Command] = {}
        if self.settings.serial:
            self._outputs['relay'] = Relay(self.settings)
        if self.settings.command:
            self._outputs['command'] = Command(self.settings, self.vehicle.resolve('.'))
        self._decision = SirenDecision(self.settings, time.monotonic())
        self._reason = ''
        self._working: list[str] = []
        self._self_test = ''
        self._test: Future | None = None
        self._test_until_s = -math.inf
        self._statuses = self.advertise(topics.NODE_STATUS)
        self._update()
        self.subscribe(topics.ALARM, self._on_alarm)
        # In a group of its own, so that the timers run while a test is awaited.
        self.create_service(
            Trigger, topics.TEST_SIREN.name, self._on_test, callback_group=ReentrantCallbackGroup()
        )
        self.every(0.2, self._update)
        self.every(1.0, self._report)
        self.health.add('outputs', self._health)

    def close(self) -> None:
        for output in self._outputs.values():
            output.close()

    def _on_alarm(self, state: msg.AlarmState) -> None:
        self._decision.update(state.sounding, time.monotonic())
        self._update()

    async def _on_test(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._test is None:
            self._test = Future(executor=self.executor)
            self._test_until_s = math.inf
            self._update()
            self._test_until_s = time.monotonic() + self.settings.test_s
        await self._test
        problems = list(self._problems().values())
        response.success = bool(self._working) and not problems
        if response.success:
            self._record_pass('test on request')
        response.message = '; '.join(problems) or (
            f'sounded the {" and the ".join(self._working)}' if self._working else 'no output works'
        )
        return response

    def _update(self) -> None:
        now_s = time.monotonic()
        testing = now_s < self._test_until_s
        reason = self._decision.reason(now_s) or (TEST if testing else '')
        for output in self._outputs.values():
            output.update(reason, now_s)
        if reason != self._reason:
            self._reason = reason
            self.get_logger().warning(f'sounding: {reason}' if reason else 'silent again')
        if self._test is not None and not testing:
            self._test.set_result(None)
            self._test = None
        before, self._working = self._working, [n for n, o in self._outputs.items() if o.works]
        if set(self._working) - set(before):
            self._record_pass('self-test')

    def _record_pass(self, test: str) -> None:
        when = f'{datetime.now(timezone.utc):%Y-%m-%d %H:%M:%S} UTC'
        self._self_test = f'{test} of the {" and the ".join(self._working)}, {when}'
        self._report()

    def _problems(self) -> dict[str, str]:
        return {name: text for name, each in self._outputs.items() if (text := each.problem)}

    def _report(self) -> None:
        status = msg.NodeStatus(
            node=self.settings.NODE, audible=bool(self._working), self_test=self._self_test
        )
        status.notices = [
            notice(Cause.OUTPUT_FAILED, problem, subject=f'siren {name}')
            for name, problem in self._problems().items()
        ]
        self._statuses.publish(status)

    def _health(self) -> Status:
        if problems := self._problems():
            return Status(ERROR, '; '.join(problems.values()))
        if not self._working:
            return Status(WARN, 'not tested yet')
        state = f'sounding: {self._reason}' if self._reason else 'ready'
        return Status(OK, state, {'passed': self._self_test})


def main() -> None:
    spin(SirenNode)


if __name__ == '__main__':
    main()
