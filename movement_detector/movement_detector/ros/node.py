"""The detector node: `scans_filtered` in; regions, alarms and events out."""

from collections import deque
from dataclasses import replace
from functools import partial
from typing import Any

from sensor_msgs.msg import NavSatFix
from std_msgs.msg import Bool

from movement_detector.configuration.manager import ConfigurationManager
from movement_detector.custody.action import Action, ActionResult
from movement_detector.custody.actions import perform
from movement_detector.custody.saved import SavedState
from movement_detector.custody.vehicle import VehicleGuard
from movement_detector.from_messages import saved_from_message
from movement_detector.inference.live import LiveEstimator
from movement_detector.inference.sill_check import sill_advice
from movement_detector.persistence.store import Store
from movement_detector.ros import messages
from movement_detector.ros.alarm_publisher import AlarmPublisher
from movement_detector.ros.health import DetectorHealth
from movement_detector.ros.scan_messages import estimate_scans, region_estimate
from movement_detector.ros.services import OperatorServices
from movement_detector.settings import DetectorSettings
from rssi_common.causes import Cause
from rssi_common.clock import steady_time, time_zone_name
from rssi_common.errors import UserError
from rssi_common.events import Kind
from rssi_common.from_messages import position_from_fix, shipment_from_message
from rssi_common.overview import sounding_alarms
from rssi_common.plugins import settings_classes
from rssi_common.ros import topics
from rssi_common.ros.entry import spin
from rssi_common.ros.node import VehicleNode
from rssi_common.sensor_report import report_from_message
from rssi_common.shipment import Shipment
from rssi_common.vehicle import check_sections
from rssi_msgs import msg

SNAPSHOT_S = 5.0


class DetectorNode(VehicleNode[DetectorSettings]):
    """The detector node. Each callback passes one input to the guard, and publishes any change."""

    def __init__(self, **options: Any) -> None:
        super().__init__(DetectorSettings, **options)
        if self.settings.replay and not self.get_parameter('use_sim_time').value:
            raise UserError('replay obeys actions without a credential, so it needs use_sim_time')
        check_sections(self.vehicle)
        self._store = Store(self.vehicle.data_path, self.vehicle)
        self._publisher = AlarmPublisher(self, self._store, live=not self.settings.replay)
        self._estimator = LiveEstimator()
        self._configuration = ConfigurationManager(
            self.vehicle,
            settings_classes(),
            self._estimator.use,
            live=not self.settings.replay,
        )
        self._start(self._store.saved)
        self._replayed: deque[msg.OperatorAction] = deque()
        self._replay_shipment: Shipment | None = None
        self._regions = self.advertise(topics.REGION)
        self._subscribe_to_inputs()
        if self.settings.replay:
            self.subscribe(topics.OPERATOR_ACTIONS, self._on_replayed_action)
            self.subscribe(topics.REPLAY_SHIPMENT, self._on_replay_shipment)
            self.subscribe(topics.REPLAY_START, self._on_replay_start)
        else:
            self._actions = self.advertise(topics.OPERATOR_ACTIONS)
            OperatorServices(self, self._perform, self._refused)
            self.every(SNAPSHOT_S, self._save)
        self._health = DetectorHealth(self.health, lambda: self.guard)
        self.health.add('vehicle file', self.vehicle_status)
        self.every(0.25, self._poll_files)
        self._poll_files()
        self.every(1.0, self._each_second)
        self._each_second()
        self._save()

    def close(self) -> None:
        self.guard.emit(Kind.STOPPED, self.guard.present)
        self._publisher.publish_shutdown(self.guard)
        self._save()
        self._configuration.close()
        self._store.close()

    def _save(self) -> None:
        self._store.save(self.guard.save())

    def _start(self, saved: SavedState) -> None:
        self.guard = VehicleGuard(
            self.vehicle, self.settings, saved, self._stamp(), time_zone_name()
        )
        self.guard.set_faults(Cause.JOURNAL_DAMAGED, self._store.damage)

    def _stamp(self) -> float:
        return self.get_clock().now().nanoseconds * 1e-9

    def _subscribe_to_inputs(self) -> None:
        self.subscribe(topics.DOOR_OPEN, self._on_door)
        self.subscribe(topics.FIX, self._on_fix)
        self.subscribe(topics.SENSOR_REPORTS, self._on_sensor_report)
        self.subscribe(topics.NODE_STATUS, self._on_node_status)
        for name in self.guard.sensors.external:
            self.subscribe(topics.external_alarm(name), partial(self._on_external, name))
        self.subscribe(topics.SCANS_FILTERED, self._on_scans)

    def _on_door(self, message: Bool) -> None:
        self.guard.on_door(message.data)
        self._publisher.publish_changes(self.guard)

    def _on_fix(self, fix: NavSatFix) -> None:
        self.guard.on_fix(position_from_fix(fix))

    def _on_sensor_report(self, message: msg.SensorReport) -> None:
        self.guard.on_sensor_report(message.sensor, report_from_message(message))
        self._publisher.publish_changes(self.guard)

    def _on_node_status(self, status: msg.NodeStatus) -> None:
        notices = map(messages.notice_from_message, status.notices)
        self.guard.on_node_status(status.node, status.audible, notices)
        self.guard.on_self_test(status.node, status.self_test)
        self._publisher.publish_changes(self.guard)

    def _on_external(self, name: str, message: Bool) -> None:
        self.guard.on_external(name, message.data)
        self._publisher.publish_changes(self.guard)

    def _on_scans(self, message: msg.FilteredScanArray) -> None:
        batch, results, usable = estimate_scans(self._estimator, message)
        self._publisher.note_arrival(batch)
        self.guard.on_batch(batch)
        self._apply_replayed()
        self._publisher.publish_changes(self.guard)
        if self._configuration.is_behind(self.guard):
            self._poll_files()
        if self._regions.get_subscription_count():
            packages = self.guard.manifest.by_tag
            estimates = [
                region_estimate(
                    estimate,
                    packages[estimate.tag][0].name if estimate.tag in packages else '',
                    results.probabilities[row],
                )
                for row in usable
                if not (estimate := batch.rounds[row]).backlog
            ]
            regions = list(self._estimator.model.regions) if self._estimator.model else []
            self._regions.publish(
                msg.RegionEstimateArray(header=message.header, regions=regions, estimates=estimates)
            )

    def _each_second(self) -> None:
        problems = self._configuration.model_problems | self._estimator.problems
        self.guard.set_faults(Cause.MODEL_MISMATCH, problems)
        if not self.settings.replay:  # its clock starts with the first batch
            self.guard.check_own_clock(self._stamp())
        self._publisher.publish_heartbeat(self.guard)
        self._health.update()

    def _poll_files(self) -> None:
        self._configuration.poll(self.guard, steady_time())
        self.vehicle = self._configuration.vehicle
        self.vehicle_problem = self._configuration.problem
        self._publisher.publish_changes(self.guard)

    def _perform(self, action: Action) -> ActionResult:
        if action.kind == topics.APPROVE_EDITS.name:  # a bag has the files, so this is not replayed
            outcome = self._configuration.approve(self.guard, action)
            self._poll_files()
            return outcome
        if action.shown and sounding_alarms(self._publisher.state, action.packages) - {
            *action.shown
        }:
            return ActionResult(False, 'there is a new alarm. Read it, then try again')
        outcome = perform(self.guard, action)
        if action.kind == topics.ARM.name:
            now = self.guard.now
            inside = {p.tag for p in self.guard.manifest if p.tag_state.reads_inside(now)}
            advice = sill_advice(self._estimator.weak_sill_anchors(inside))
            outcome = replace(outcome, message=outcome.message + advice)
        self._poll_files()
        if outcome.success:
            steady_s = self.guard.now - self.guard.clock.offset
            given = replace(action.shipment, id=self.guard.manifest.shipment.id)
            action = replace(action, shipment=given)  # so that a replay gives the same id
            self._actions.publish(messages.action_message(action, self._stamp(), steady_s))
        return outcome

    def _refused(self, service: str, name: str) -> None:
        self.guard.emit(Kind.REFUSED, self.guard.present, operator_name=name, detail=service)
        self._publisher.publish_changes(self.guard)

    def _on_replay_shipment(self, message: msg.Shipment) -> None:
        self._replay_shipment = shipment_from_message(message)

    def _on_replay_start(self, state: msg.AlarmState) -> None:
        if self.guard.clock.run is None:
            self._start(saved_from_message(state, self._replay_shipment))

    def _on_replayed_action(self, message: msg.OperatorAction) -> None:
        self._replayed.append(message)
        self._apply_replayed()
        self._publisher.publish_changes(self.guard)

    def _apply_replayed(self) -> None:
        clock = self.guard.clock
        while self._replayed and self._replayed[0].steady_s + clock.offset <= clock.now + 1e-6:
            perform(self.guard, messages.action_from_message(self._replayed.popleft()))


def main() -> None:
    spin(DetectorNode)


if __name__ == '__main__':
    main()
