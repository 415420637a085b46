"""Every topic and service, with its type and quality of service."""

from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, cast

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import NavSatFix, Temperature
from std_msgs.msg import Bool, UInt32
from std_srvs.srv import Trigger

from rssi_msgs import msg, srv

Message = TypeVar('Message')
Message_contra = TypeVar('Message_contra', contravariant=True)
Request_co = TypeVar('Request_co', covariant=True)
Response_co = TypeVar('Response_co', covariant=True)

# Reliable serves best-effort subscribers too. The depth holds 10 s of batches for a slow reader.
STREAM = QoSProfile(depth=500)
# The filter and the detector process a minute of batches after they have fallen behind.
PIPELINE = QoSProfile(depth=3000)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HISTORY = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A recorder that restarts asks for this history, and so fills its own gap.
DURABLE_STREAM = QoSProfile(depth=500, durability=DurabilityPolicy.TRANSIENT_LOCAL)
HEARTBEAT = QoSProfile(depth=10)
# Best effort matches whatever another module offers.
SENSOR = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)


@dataclass(frozen=True)
class Topic(Generic[Message]):
    """A topic's definition. Its name is relative, so it follows the vehicle's namespace."""

    name: str
    type: type[Message]
    qos: QoSProfile
    description: str
    durable: bool = False  # its publisher keeps a history, for a subscriber that asks

    @property
    def offered(self) -> QoSProfile:
        """The quality of service that its publisher uses."""
        return DURABLE_STREAM if self.durable else self.qos


class Publisher(Protocol[Message_contra]):
    """An rclpy publisher with its message type, which rclpy does not declare before Kilted."""

    def publish(self, message: Message_contra | bytes, /) -> None: ...

    def get_subscription_count(self) -> int: ...


class ServiceType(Protocol[Request_co, Response_co]):
    """A class that ROS generates from a .srv file."""

    @property
    def Request(self) -> type[Request_co]: ...  # noqa: N802

    @property
    def Response(self) -> type[Response_co]: ...  # noqa: N802


class Service(Generic[Request_co, Response_co]):
    """A service's definition. Each of `SERVICES` is the detector's, and needs a credential."""

    def __init__(
        self, name: str, srv_type: type[ServiceType[Request_co, Response_co]], description: str
    ) -> None:
        self.name, self.description = name, description
        # mypy matches the protocol only against instances, but `Request` is read from the class.
        self.type = cast(ServiceType[Request_co, Response_co], srv_type)


SCANS = Topic('scans', msg.RssiScanArray, PIPELINE, "The tags' rounds, in batches.", durable=True)
SCANS_FILTERED = Topic(
    'scans_filtered', msg.FilteredScanArray, PIPELINE, 'Each round beside its filtered window.'
)
REGION = Topic('region', msg.RegionEstimateArray, STREAM, 'Where each round places its tag.')
ALARM = Topic(
    'alarm', msg.AlarmState, LATCHED, "Every package's level and cause, on change and each second."
)
ALARM_ACTIVE = Topic('alarm_active', Bool, LATCHED, 'True while any alarm is latched.')
SECURE = Topic(
    'secure',
    Bool,
    HEARTBEAT,
    'Each second: true only if every listed package is guarded and nothing has a warning or '
    'alarm. Act when it is false or absent.',
)
EVENTS = Topic('events', msg.SecurityEvent, HISTORY, 'Each change, once, with an id.')
SHIPMENT = Topic(
    'shipment', msg.Shipment, LATCHED, "The shipment's stops and packages, when they change."
)
OPERATOR_ACTIONS = Topic(
    'operator_actions',
    msg.OperatorAction,
    STREAM,
    'What operators did, without credentials.',
    durable=True,
)
NODE_STATUS = Topic(
    'node_status', msg.NodeStatus, HEARTBEAT, "The other nodes' faults, for the detector to list."
)
WRONG_LOGINS = Topic(
    'wrong_logins',
    msg.Notice,
    STREAM,
    'Each wrong login at the console, for the detector to journal. The subject is the operator.',
)
REPLAY_START = Topic(
    'replay_start',
    msg.AlarmState,
    LATCHED,
    'In a replay only: the custody and alarms to start from.',
)
REPLAY_SHIPMENT = Topic(
    'replay_shipment', msg.Shipment, LATCHED, 'In a replay only: the shipment to start from.'
)
DOOR_OPEN = Topic('door_open', Bool, SENSOR, 'Optional input: true while a cargo door is open.')
FIX = Topic('fix', NavSatFix, SENSOR, "Optional input: the vehicle's position.")
COUNTS = Topic('counts', UInt32, SENSOR, 'Optional input: the counts of one second, each second.')
TEMPERATURE = Topic('temperature', Temperature, SENSOR, "Optional input: the cargo's temperature.")
SENSOR_REPORTS = Topic(
    'sensor_reports', msg.SensorReport, STREAM, 'What each sensor node finds and measures.'
)

TOPICS: tuple[Topic[Any], ...] = tuple(
    value for value in list(globals().values()) if isinstance(value, Topic)
)

ARM = Service('arm', srv.Arm, 'Check readiness, and guard packages now.')
DISARM = Service('disarm', srv.Disarm, 'Release packages for a limited time, or sign them off.')
ACKNOWLEDGE = Service('acknowledge', srv.Acknowledge, 'Silence alarms.')
AUTHORIZE_REMOVAL = Service(
    'authorize_removal', srv.AuthorizeRemoval, 'Release the named packages for a limited time.'
)
DECLARE_MISSING = Service('declare_missing', srv.DeclareMissing, 'Declare packages missing.')
RECOVER = Service('recover', srv.Recover, 'Declare missing packages found.')
REPLACE_TAG = Service('replace_tag', srv.ReplaceTag, 'Guard a package by another tag.')
APPROVE_EDITS = Service('approve_edits', srv.ApproveEdits, 'Put the edits that wait into use.')
LOAD_SHIPMENT = Service('load_shipment', srv.LoadShipment, 'Begin a shipment, or correct it.')
PICK_UP = Service('pick_up', srv.LoadShipment, 'Add packages to the shipment.')
UNLIST = Service('unlist', srv.UnlistPackages, 'Take off packages that were entered by mistake.')
PAIR_TAG = Service('pair_tag', srv.PairTag, 'Say which tag is on a package.')
BEGIN_STOP = Service('begin_stop', srv.BeginStop, 'Release the packages of one stop.')
END_STOP = Service('end_stop', srv.EndStop, 'Guard again what was not handed over.')
HAND_OVER = Service('hand_over', srv.HandOver, 'Sign packages off to a receiver.')
CHANGE_SHIFT = Service('change_shift', srv.Confirm, 'Check the load, and take over the shift.')
CLOSE_SHIPMENT = Service('close_shipment', srv.Confirm, 'End the shipment.')
DECLARE_FALSE_ALARM = Service('declare_false_alarm', srv.DeclareFalseAlarm, 'Declare alarms false.')
PARK = Service('park', srv.Park, 'Make an open door or any movement an alarm.')
UNPARK = Service('unpark', srv.Park, 'End the parked state.')
APPROVE_DETOUR = Service('approve_detour', srv.ApproveDetour, 'Allow leaving the route for a time.')

SERVICES: tuple[Service[Any, Any], ...] = (
    ARM,
    DISARM,
    ACKNOWLEDGE,
    AUTHORIZE_REMOVAL,
    DECLARE_MISSING,
    RECOVER,
    REPLACE_TAG,
    APPROVE_EDITS,
    LOAD_SHIPMENT,
    PICK_UP,
    UNLIST,
    PAIR_TAG,
    BEGIN_STOP,
    END_STOP,
    HAND_OVER,
    CHANGE_SHIFT,
    CLOSE_SHIPMENT,
    DECLARE_FALSE_ALARM,
    PARK,
    UNPARK,
    APPROVE_DETOUR,
)

TEST_SIREN = Service('test_siren', Trigger, 'Sound the siren for a moment. It needs no credential.')


def external_alarm(name: str) -> Topic[Bool]:
    """Return the input on which another module raises its alarm, by publishing true."""
    return Topic(f'external/{name}', Bool, SENSOR, 'Optional input: true raises the named alarm.')
