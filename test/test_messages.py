"""The cores' enumerations and values agree with the messages."""

import pytest
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import NavSatFix, NavSatStatus

from rssi_common.causes import Cause, Custody, Level, in_words
from rssi_common.events import Event, Kind, Position, Sighting
from rssi_common.from_messages import event_from_message, position_from_fix, shipment_from_message
from rssi_common.ros.to_messages import event_message, shipment_message
from rssi_common.shipment import Package, Shipment, Stop
from rssi_msgs import msg


@pytest.mark.parametrize(
    ('enumeration', 'message'),
    [(Level, msg.Level), (Custody, msg.Custody), (Cause, msg.Cause), (Kind, msg.SecurityEvent)],
)
def test_an_enumeration_has_the_constants_of_its_message(enumeration, message):
    names = [name for name in vars(message) if name.isupper() and name != 'SLOT_TYPES']
    constants = {name: getattr(message, name) for name in names if not name.startswith('_')}
    assert constants == {each.name: each.value for each in enumeration}


def test_every_cause_has_words():
    assert all(in_words(cause.value) != cause.value for cause in Cause)


def test_a_fix_of_zero_zero_is_no_fix_but_the_equator_is_one():
    status = NavSatStatus(status=NavSatStatus.STATUS_FIX)
    assert position_from_fix(NavSatFix(status=status)) is None
    assert position_from_fix(NavSatFix(status=status, longitude=9.0)) == Position(0, 9)


def test_an_event_survives_the_wire():
    place = Position(48.125, -11.5)
    event = Event('raised', 2.5, 1e9, 'truck', 's', 'drum', 'a', Level.ALARM, 'outside', id='1')
    event.position, event.last_inside = place, Sighting(9e8, place)
    event.receiver, event.data = 'Dr Ito', {'name': 'drum'}
    wire = serialize_message(event_message(event))
    assert event_from_message(deserialize_message(wire, msg.SecurityEvent)) == event


def test_a_shipment_survives_the_wire_and_json():
    drum = Package('drum', 'a', nuclide='Ir-192', activity_bq=3.7e12, other={'Mass': '22 kg'})
    stops = Stop('Clinic', '09:30', Position(48.125, -11.5)), Stop('Depot')
    shipment = Shipment('14', stops, (drum, Package('box', untagged=True)), '_p~iF', 'id', 1e9)
    wire = serialize_message(shipment_message(shipment))
    assert shipment_from_message(deserialize_message(wire, msg.Shipment)) == shipment
    assert Shipment.from_dict(shipment.as_dict()) == shipment
