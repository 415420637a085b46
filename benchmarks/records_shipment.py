"""Write the data folder of a long shipment, far faster than a vehicle would.

One minute of simulated readings is repeated, in as many batches as the driver ever sends.
"""

import math
import struct
from array import array
from collections.abc import Iterator
from pathlib import Path

from rclpy.serialization import serialize_message

from rssi_common import journal
from rssi_common.causes import Cause, Custody, Level
from rssi_common.events import Event, Kind
from rssi_common.ros import topics
from rssi_common.vehicle import Vehicle, load_vehicle
from rssi_guard.demo.truck import write_truck
from rssi_msgs import msg
from rssi_records.bags import attachments
from rssi_records.bags.messages import Attachment, BagMessage
from rssi_records.bags.schemas import topic_info
from rssi_records.bags.writing import BAGS, McapWriter, mcap_of
from rssi_records.recorder.bag_store import BagStore
from rssi_sim.world import ROUND_S, World

START_S = 1_800_000_000
BATCHES_PER_ROUND = 10
MINUTES_PER_BAG = 5
_BATCH_S = ROUND_S / BATCHES_PER_ROUND
_PER_SECOND = round(1 / _BATCH_S)
# These stand in the serialised messages where the real values are to go.
_STEADY_S, _SEQUENCE = 1234567.891, 0x0123456789ABCDEF


def write_shipment(folder: Path, minutes: float, packages: int = 20) -> Path:
    """Return the data folder. Its journal has a warning each minute and an alarm each hour."""
    world = World(tags=packages, seed=1)
    vehicle = load_vehicle(write_truck(folder, world, shipment='Long haul'))
    store = BagStore(vehicle.data_path / BAGS)
    batches = list(_minute_of_batches(world, vehicle))
    for first in range(0, math.ceil(minutes), MINUTES_PER_BAG):
        bag = store.next_bag((START_S + first * 60) * 10**9)
        bag.mkdir(parents=True)
        with open(mcap_of(bag), 'wb') as file:
            writer = McapWriter(file, chunked=True)
            writer.write(Attachment(attachments.MODEL, 0, vehicle.model_path.read_bytes()))
            writer.write(Attachment(attachments.VEHICLE, 0, attachments.describe(vehicle, {})))
            for minute in range(first, min(first + MINUTES_PER_BAG, math.ceil(minutes))):
                count = round((minutes - minute) * len(batches))
                for message in _messages(minute, batches[:count], _state(vehicle)):
                    writer.write(message)
            writer.finish()
    log = journal.Journal(vehicle.data_path / journal.FILE_NAME, journal.Head())
    log.add(_events(vehicle, int(minutes)))
    log.sync()
    return vehicle.data_path


def _minute_of_batches(world: World, vehicle: Vehicle) -> Iterator[bytes]:
    anchors = list(vehicle.anchors)
    stream = msg.Stream(run='run', sequence=_SEQUENCE, steady_s=_STEADY_S, anchors=anchors)
    stream.heartbeat_age_s = [0.5] * len(anchors)
    for _ in range(round(60 / ROUND_S)):
        scans = [
            msg.RssiScan(
                tag=tag,
                steady_s=_STEADY_S,
                status=[msg.RssiScan.HEARD] * len(anchors),
                rssi_dbm=array('f', dbm.tobytes()),
                battery_v=4.0,
            )
            for tag, dbm in zip(vehicle.tags, world.step(), strict=True)
        ]
        for part in range(BATCHES_PER_ROUND):
            batch = msg.RssiScanArray(stream=stream, scans=scans[part::BATCHES_PER_ROUND])
            yield serialize_message(batch)


def _state(vehicle: Vehicle) -> bytes:
    guarded = msg.Custody(value=Custody.GUARDED.value)
    packages = [
        msg.PackageState(name=name, tag=package.tag, custody=guarded)
        for name, package in vehicle.packages.items()
    ]
    return serialize_message(
        msg.AlarmState(
            vehicle=vehicle.name, shipment=vehicle.shipment, steady_s=_STEADY_S, packages=packages
        )
    )


def _messages(minute: int, batches: list[bytes], state: bytes) -> Iterator[BagMessage]:
    scans, alarm = topic_info(topics.SCANS), topic_info(topics.ALARM)
    steady, sequence = struct.pack('<d', _STEADY_S), struct.pack('<Q', _SEQUENCE)
    for number, batch in enumerate(batches, minute * 60 * _PER_SECOND):
        wall_ns = START_S * 10**9 + number * 10**9 // _PER_SECOND
        stamp = batch[:4] + struct.pack('<iI', *divmod(wall_ns, 10**9))
        now = struct.pack('<d', 1 + number * _BATCH_S)
        if number % _PER_SECOND == 0:
            yield BagMessage(alarm, wall_ns, stamp + state[12:].replace(steady, now))
        body = batch[12:].replace(steady, now).replace(sequence, struct.pack('<Q', number))
        yield BagMessage(scans, wall_ns, stamp + body)


def _events(vehicle: Vehicle, minutes: int) -> Iterator[Event]:
    packages = list(vehicle.packages.values())

    def event(kind: Kind, at_s: float, number: int, level: Level = Level.UNKNOWN) -> Event:
        package = packages[number % len(packages)]
        cause = {Level.WARNING: Cause.HANDLED.value, Level.ALARM: Cause.OUTSIDE.value}
        about = vehicle.name, vehicle.shipment, package.name, package.tag
        return Event(kind.value, at_s, START_S + at_s, *about, level, cause.get(level, ''))

    for number in range(len(packages)):
        yield from (event(Kind.LISTED, 0, number), event(Kind.ARMED, 0, number))
    for minute in range(minutes):
        level = Level.ALARM if minute % 60 == 30 else Level.WARNING
        yield event(Kind.RAISED, minute * 60 + 10, minute // 3, level)
        yield event(Kind.CLEARED, minute * 60 + 20, minute // 3, level)
