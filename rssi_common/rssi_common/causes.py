"""The enumerations of rssi_msgs, for the cores, which import no ROS. A test keeps them equal."""

from enum import Enum, IntEnum


class Level(IntEnum):
    """How much attention something needs. FAULT has the highest value, but ALARM is more urgent."""

    UNKNOWN = 0
    NORMAL = 1
    WARNING = 2
    ALARM = 3
    FAULT = 4


class Custody(IntEnum):
    """Whether a package is being guarded."""

    UNKNOWN = 0
    WAITING = 1
    GUARDED = 2
    RELEASED = 3
    DELIVERED = 4
    SIGNED_OFF = 5
    MISSING = 6
    UNTAGGED = 7


class Cause(str, Enum):
    """Why a warning, alarm or fault was raised."""

    OUTSIDE = 'outside'
    SHIELDED = 'shielded'
    DOUBTFUL = 'doubtful'
    HANDLED = 'handled'
    UNKNOWN_PLACE = 'unknown_place'
    NOT_ARMED = 'not_armed'
    RELEASE_ENDING = 'release_ending'
    OVERDUE = 'overdue'
    MISSING = 'missing'
    MANIFEST_MISMATCH = 'manifest_mismatch'
    LEFT_ABOARD = 'left_aboard'
    SILENT = 'silent'
    NOT_RETURNED = 'not_returned'
    SEAL_BROKEN = 'seal_broken'
    LOW_BATTERY = 'low_battery'
    FROZEN_READINGS = 'frozen_readings'
    REBOOTED = 'rebooted'
    FIRMWARE_MISMATCH = 'firmware_mismatch'
    ANCHOR_LOST = 'anchor_lost'
    ANCHOR_FORGED = 'anchor_forged'
    AUTHENTICATION_FAILED = 'authentication_failed'
    STREAM_DELAYED = 'stream_delayed'
    BAD_DATA = 'bad_data'
    MONITORING_LOST = 'monitoring_lost'
    MODEL_MISMATCH = 'model_mismatch'
    BAD_VEHICLE_FILE = 'bad_vehicle_file'
    STORAGE_FAILED = 'storage_failed'
    JOURNAL_DAMAGED = 'journal_damaged'
    NODE_LOST = 'node_lost'
    OUTPUT_FAILED = 'output_failed'
    EDIT_PENDING = 'edit_pending'
    FILE_DAMAGED = 'file_damaged'
    NETWORK_EXPOSED = 'network_exposed'
    CLOCK_WRONG = 'clock_wrong'
    INPUT_STALE = 'input_stale'
    EXTERNAL = 'external'
    OFF_ROUTE = 'off_route'
    UNPLANNED_HALT = 'unplanned_halt'
    DOOR_AWAY_FROM_STOP = 'door_away_from_stop'
    WRONG_DELIVERY_PLACE = 'wrong_delivery_place'
    FIX_LOST = 'fix_lost'
    MOVED_WHILE_PARKED = 'moved_while_parked'
    DOOR_WHILE_PARKED = 'door_while_parked'
    DOSE_FELL = 'dose_fell'
    DOSE_CHANGED = 'dose_changed'
    DOSE_ROSE = 'dose_rose'
    TOO_HOT = 'too_hot'
    TOO_COLD = 'too_cold'
    SENSOR_FAILED = 'sensor_failed'
    SENSOR_LIMIT = 'sensor_limit'


_MEANINGS = {
    Cause.OUTSIDE: 'outside the cargo box',
    Cause.SHIELDED: 'its signal dropped suddenly, as in a shielding bag',
    Cause.DOUBTFUL: 'not clearly inside',
    Cause.HANDLED: 'being moved',
    Cause.UNKNOWN_PLACE: 'reads unlike any surveyed place',
    Cause.NOT_ARMED: 'listed but not guarded',
    Cause.RELEASE_ENDING: 'its release or sign-off ends soon',
    Cause.OVERDUE: 'not inside when its release or sign-off ended',
    Cause.MISSING: 'declared missing',
    Cause.MANIFEST_MISMATCH: 'the manifest differs from what is guarded',
    Cause.LEFT_ABOARD: 'still aboard, but it should have left at its stop',
    Cause.SILENT: 'nothing usable from its tag',
    Cause.NOT_RETURNED: 'its tag did not come back after a restart',
    Cause.SEAL_BROKEN: 'seal broken',
    Cause.LOW_BATTERY: 'battery low',
    Cause.FROZEN_READINGS: 'its readings have stopped changing',
    Cause.REBOOTED: 'a board restarted',
    Cause.FIRMWARE_MISMATCH: 'a board runs other firmware than expected',
    Cause.ANCHOR_LOST: 'anchor lost',
    Cause.ANCHOR_FORGED: 'forged or replayed beacons',
    Cause.AUTHENTICATION_FAILED: 'authentication failed',
    Cause.STREAM_DELAYED: 'reports arrive too late to be trusted',
    Cause.BAD_DATA: 'malformed data on a link',
    Cause.MONITORING_LOST: 'monitoring lost',
    Cause.MODEL_MISMATCH: 'the model does not fit this vehicle',
    Cause.BAD_VEHICLE_FILE: 'the vehicle file has an error, so its changes are not in use',
    Cause.STORAGE_FAILED: 'cannot write to the disk',
    Cause.JOURNAL_DAMAGED: 'the journal or the saved state is damaged',
    Cause.NODE_LOST: 'a node has stopped',
    Cause.OUTPUT_FAILED: 'an alarm output is not working',
    Cause.EDIT_PENDING: 'an edit that weakens guarding waits for an operator',
    Cause.FILE_DAMAGED: 'a file is damaged, so the last good one is in use',
    Cause.NETWORK_EXPOSED: 'other computers can reach the ROS topics',
    Cause.CLOCK_WRONG: 'the clock is wrong',
    Cause.INPUT_STALE: 'a sensor has stopped reporting',
    Cause.EXTERNAL: 'alarm from another sensor',
    Cause.OFF_ROUTE: 'off the planned route',
    Cause.UNPLANNED_HALT: 'a long halt away from any stop',
    Cause.DOOR_AWAY_FROM_STOP: 'a door is open away from any stop',
    Cause.WRONG_DELIVERY_PLACE: 'a delivery away from its stop',
    Cause.FIX_LOST: 'the position of the vehicle is unknown',
    Cause.MOVED_WHILE_PARKED: 'the parked vehicle has moved',
    Cause.DOOR_WHILE_PARKED: 'a door of the parked vehicle was opened',
    Cause.DOSE_FELL: 'the radiation has fallen, so a source may be gone',
    Cause.DOSE_CHANGED: 'the radiation changed while a package was moved',
    Cause.DOSE_ROSE: 'the radiation has risen, so shielding may have failed',
    Cause.TOO_HOT: 'the temperature is above its limit',
    Cause.TOO_COLD: 'the temperature is below its limit',
    Cause.SENSOR_FAILED: 'a sensor is not working',
    Cause.SENSOR_LIMIT: 'a sensor is past its limit',
}


def in_words(cause: str, subject: str = '') -> str:
    """Return a cause as people should read it. One that this release lacks keeps its name."""
    if (cause, subject) == (Cause.MODEL_MISMATCH, 'model'):
        return 'the model file is missing or unreadable, so a removal is seen only as silence'
    meaning = _MEANINGS.get(cause, cause)  # type: ignore[call-overload]
    return f'{meaning}: {subject}' if subject else meaning
