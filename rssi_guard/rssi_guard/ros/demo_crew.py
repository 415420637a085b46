"""What the simulated truck and its crew send over ROS."""

import secrets

from sensor_msgs.msg import NavSatFix, NavSatStatus
from std_msgs.msg import Bool, String

from rssi_common.errors import UserError
from rssi_common.events import Position
from rssi_common.operators import Operators
from rssi_common.ros import topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import Vehicle
from rssi_guard.ros.demo_controls import INSTRUCTION
from rssi_msgs import msg, srv

ANSWER_S = 4.0
START_S = 60.0


class Courier:
    """The operator who delivers a package in the demo, through the detector's services."""

    NAME = 'courier'

    def __init__(self, client: Client, vehicle: Vehicle) -> None:
        self._client = client
        self._credential = msg.Credential(operator_name=self.NAME, secret=secrets.token_hex(16))
        Operators(vehicle.keys_path).add(self.NAME, self._credential.secret)

    def set_route(self, encoded: str) -> None:
        change = msg.Shipment(route=encoded)
        request = srv.LoadShipment.Request(credential=self._credential, shipment=change)
        _check(self._client.call(topics.PICK_UP, request, START_S))

    def begin_stop(self) -> None:
        request = srv.BeginStop.Request(credential=self._credential)
        _check(self._client.call(topics.BEGIN_STOP, request, ANSWER_S))

    def hand_over(self, receiver: str) -> None:
        request = srv.HandOver.Request(credential=self._credential, receiver=receiver)
        _check(self._client.call(topics.HAND_OVER, request, ANSWER_S))


class RehearsalPublisher:
    """The door switch and the position receiver of the simulated truck, and the instruction."""

    def __init__(self, client: Client) -> None:
        self._door, self._fix = client.publisher(topics.DOOR_OPEN), client.publisher(topics.FIX)
        self._instruction, self._clock = client.publisher(INSTRUCTION), client.node.get_clock()

    def publish_sensors(self, door_open: bool, position: Position) -> None:
        self._door.publish(Bool(data=door_open))
        self.publish_fix(position)

    def publish_fix(self, position: Position) -> None:
        fix = NavSatFix(latitude=position.latitude_deg, longitude=position.longitude_deg)
        fix.header.stamp, fix.status.status = self._clock.now().to_msg(), NavSatStatus.STATUS_FIX
        self._fix.publish(fix)

    def publish_instruction(self, text: str) -> None:
        self._instruction.publish(String(data=text))


def _check(
    answer: srv.BeginStop.Response | srv.HandOver.Response | srv.LoadShipment.Response,
) -> None:
    if not answer.success:
        raise UserError(answer.message)
