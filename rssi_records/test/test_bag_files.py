"""Bags as other tools see them, as a crash leaves them, and as other tools write them."""

import contextlib
import io
import random
import shutil
import stat
from pathlib import Path

import pytest
from mcap.reader import make_reader
from mcap.records import Message as McapMessage
from mcap.stream_reader import StreamReader
from mcap.writer import CompressionType, Writer
from rclpy.serialization import serialize_message
from rosbags import rosbag2
from rosbags.highlevel import AnyReader
from rosbags.rosbag2.enums import CompressionFormat, CompressionMode, StoragePlugin
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from std_msgs.msg import Bool

from rssi_common.errors import UserError
from rssi_common.ros import topics
from rssi_records.bags import writing
from rssi_records.bags.mcap_file import McapFile
from rssi_records.bags.messages import Attachment, BagMessage, MessageBlock
from rssi_records.bags.recording import Recording
from rssi_records.bags.schemas import topic_info
from rssi_records.bags.timeline import RecordingTimeline
from rssi_records.bags.writing import OpenBag, finalize, is_finalized, mcap_of

CRASHED = Path(__file__).with_name('data') / 'crashed-compressed-bag'


def payloads(source):
    return [message.data for part in source if isinstance(part, MessageBlock) for message in part]


def test_rosbags_and_mcap_decode_every_topic_from_the_embedded_schemas(recorder):
    for topic in topics.TOPICS:
        recorder.write(topic, topic.type())
    recorder.write(topics.SCANS, recorder.batch({'tag1': [-51, -62]}))
    (bag,) = recorder.finish()

    with AnyReader([bag]) as reader:
        decoded = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
        latched = reader.topics['/alarm'].connections[0].ext.offered_qos_profiles[0]
    assert set(decoded) == {f'/{topic.name}' for topic in topics.TOPICS}
    assert list(decoded['/scans'].scans[0].rssi_dbm) == [-51, -62]
    assert latched.durability.name == 'TRANSIENT_LOCAL'
    with open(mcap_of(bag), 'rb') as file:
        found = list(make_reader(file, validate_crcs=True).iter_messages())
    assert len(found) == len(topics.TOPICS) + 1
    assert {(s.encoding, c.message_encoding) for s, c, _ in found} == {('ros2msg', 'cdr')}


def test_only_the_owner_can_read_open_and_finalized_bags(make_recorder):
    recorder = make_recorder(split_s=1)
    recorder.drive(2)
    recorder.writer.mark_alarm()
    recorder.store.finalize(recorder.store.bags())
    assert [is_finalized(bag) for bag in recorder.store.bags()] == [True, False]
    for path in [recorder.data, *recorder.data.rglob('*')]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


@pytest.mark.slow
def test_a_file_cut_at_any_byte_gives_every_whole_record_before_the_cut(recorder, tmp_path):
    ends, written = [], []
    for number in range(12):
        written.append(serialize_message(Bool(data=number % 3 == 0)) + bytes([number]))
        recorder.write(topics.SECURE, written[-1])
        ends.append(mcap_of(recorder.writer.current).stat().st_size)
    whole = mcap_of(recorder.writer.current).read_bytes()
    cut = tmp_path / 'cut.mcap'
    for size in range(len(whole) + 1):
        cut.write_bytes(whole[:size])
        file = McapFile(cut)
        assert payloads(file) == written[: sum(end <= size for end in ends)], size
        assert not file.damaged


@pytest.mark.parametrize('finalized', [False, True])
def test_a_cut_bag_opens_in_other_tools_once_it_is_finalized(recorder, monkeypatch, finalized):
    monkeypatch.setattr(writing, '_CHUNK_BYTES', 2000)
    recorder.drive(20)
    bag = recorder.finish()[0] if finalized else recorder.writer.current
    recorder.writer.close()
    whole, everything = mcap_of(bag).read_bytes(), payloads(McapFile(mcap_of(bag)))
    for size in random.Random(1).sample(range(len(whole) // 2, len(whole)), 8):
        mcap_of(bag).write_bytes(whole[:size])
        by_library = []
        with contextlib.suppress(Exception):
            for record in StreamReader(io.BytesIO(whole[:size])).records:
                if isinstance(record, McapMessage) and record.data in everything:
                    by_library.append(record.data)
        assert not is_finalized(bag)
        finalize(bag)
        with rosbag2.Reader(bag) as reader:
            recovered = [data for _, _, data in reader.messages()]
        assert recovered == everything[: len(recovered)]
        assert len(recovered) >= len(by_library) > 0


def test_zeros_after_a_power_cut_are_a_torn_end_but_other_damage_is_kept(recorder):
    recorder.drive(2)
    bag = recorder.writer.current
    recorder.writer.close()
    whole = mcap_of(bag).read_bytes()
    for tail, kept in (bytes(5000), False), (bytes(50) + whole[-500:], True):
        mcap_of(bag).write_bytes(whole + tail)
        assert finalize(bag) == 10
        assert mcap_of(bag).with_suffix('.damaged').exists() == kept


def test_an_open_bag_is_never_finalized(recorder):
    recorder.drive(1)
    with pytest.raises(BlockingIOError):
        finalize(recorder.writer.current)


def test_attachments_keep_their_place_among_the_messages(tmp_path):
    bag, secure = OpenBag(tmp_path / 'bag'), topic_info(topics.SECURE)
    for item in (
        BagMessage(secure, 1, b'a'),
        Attachment('file', 2, b'b'),
        BagMessage(secure, 3, b'c'),
    ):
        bag.write(item)
    bag.close()
    finalize(bag.folder)
    parts = [p.data if isinstance(p, Attachment) else payloads([p]) for p in Recording(bag.folder)]
    assert parts == [[b'a'], b'b', [b'c']]


def test_a_damaged_chunk_costs_only_its_own_messages(recorder, monkeypatch):
    monkeypatch.setattr(writing, '_CHUNK_BYTES', 2000)
    recorder.drive(20)
    (bag,) = recorder.finish()
    with open(mcap_of(bag), 'r+b') as file:
        chunk = make_reader(file).get_summary().chunk_indexes[3]
        file.seek(chunk.chunk_start_offset + chunk.chunk_length - 20)
        file.write(b'damage')
    recording = Recording(recorder.data)
    assert 80 < len(payloads(recording)) < 100
    assert 'is damaged' in recording.problems[0]


@pytest.mark.slow
def test_random_damage_is_skipped_or_refused(recorder, tmp_path):
    recorder.state()
    recorder.drive(3)
    opened = mcap_of(recorder.writer.current).read_bytes()
    finalized = mcap_of(recorder.finish()[0]).read_bytes()
    rng, path, outcomes = random.Random(2), tmp_path / 'fuzzed.mcap', set()
    for _ in range(300):
        data = bytearray(rng.choice([opened, opened, finalized]))
        for _ in range(rng.randint(1, 20)):
            data[rng.choice([rng.randrange(len(data)), -rng.randrange(1, 2500)])] = rng.randrange(
                256
            )
        path.write_bytes(data)
        recording = Recording(path)
        timeline = RecordingTimeline(recording)
        try:
            for block in recording:
                for piece in timeline.by_shipment(block) if isinstance(block, MessageBlock) else ():
                    outcomes |= {'read' for _ in timeline.segments(*piece)}
        except UserError:
            continue
        outcomes |= {'named' for _ in recording.problems}
    assert outcomes == {'read', 'named'}


def test_a_newer_format_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, 'VERSION', 2)
    OpenBag(tmp_path / 'bag').close()
    with pytest.raises(UserError, match='newer release'):
        list(Recording(tmp_path / 'bag'))


def write_foreign(folder, messages, storage=StoragePlugin.MCAP, mode=CompressionMode.NONE):
    store = get_typestore(Stores.EMPTY)
    writer = rosbag2.Writer(folder, version=9, storage_plugin=storage)
    writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for channel, log_ns, data in messages:
            if channel not in connections:
                store.register(get_types_from_msg(channel.definition, channel.type))
                connections[channel] = writer.add_connection(
                    channel.topic, channel.type, typestore=store
                )
            writer.write(connections[channel], log_ns, data)


def two_trucks(recorder):
    return [
        BagMessage(topic_info(topic, namespace), recorder.wall_ns, serialize_message(message))
        for namespace in ['/fleet/one', '/two'] * 3
        for topic, message in [
            (topics.SCANS, recorder.batch({'tag1': [-50, -60]})),
            (topics.DOOR_OPEN, Bool(data=namespace == '/two')),
        ]
    ]


@pytest.mark.parametrize(
    ('storage', 'mode'),
    [
        (StoragePlugin.MCAP, CompressionMode.NONE),
        (StoragePlugin.MCAP, CompressionMode.STORAGE),
        (StoragePlugin.MCAP, CompressionMode.FILE),
        (StoragePlugin.SQLITE3, CompressionMode.NONE),
        (StoragePlugin.SQLITE3, CompressionMode.MESSAGE),
    ],
)
def test_bags_of_other_recorders_give_the_chosen_vehicle(recorder, tmp_path, storage, mode):
    messages = two_trucks(recorder)
    write_foreign(tmp_path / 'bag', messages, storage, mode)
    (block,) = Recording(tmp_path / 'bag', '/fleet/one')
    assert [m.channel.topic for m in block] == ['scans', 'door_open'] * 3
    assert payloads([block]) == [m.data for m in messages if 'one' in m.channel.topic]
    with pytest.raises(UserError, match='/fleet/one, /two: choose one with --namespace'):
        list(Recording(tmp_path / 'bag'))


def test_the_splits_of_a_crashed_lz4_recording_are_read_in_order(recorder, tmp_path):
    scans, written = topic_info(topics.SCANS, '/truck'), []
    for number in range(12):
        with open(tmp_path / f'trip_{number}.mcap', 'wb') as file:
            writer = Writer(file, compression=CompressionType.LZ4)
            writer.start('ros2')
            schema = writer.register_schema(scans.type, 'ros2msg', scans.definition.encode())
            written.append(serialize_message(recorder.batch({})))
            writer.add_message(
                writer.register_channel(scans.topic, 'cdr', schema), 1, written[-1], 1
            )
            writer.flush() if number == 11 else writer.finish()
    assert payloads(Recording(tmp_path)) == written


@pytest.mark.parametrize('name', ['notes.txt', 'fake.mcap', 'fake.db3'])
def test_what_is_no_bag_is_refused_by_name(tmp_path, name):
    (tmp_path / name).write_text('time_s,point\n' * 20)
    with pytest.raises(UserError, match=name):
        list(Recording(tmp_path / name))


@pytest.mark.parametrize(('name', 'whole'), [('trip', 220), ('by-message', 75)])
def test_a_compressed_recording_that_crashed_gives_every_whole_round(name, whole):
    recording = Recording(CRASHED / name)
    rounds = sum(len(scans.batch) for block in recording for scans in recording.scans_in(block))
    assert (rounds, recording.problems) == (whole, [])


def test_a_damaged_split_is_named_and_costs_only_itself(tmp_path):
    trip = shutil.copytree(CRASHED / 'trip', tmp_path / 'trip')
    whole = payloads(Recording(trip))
    lost = payloads(Recording(trip / 'trip_1.mcap.zstd'))
    (trip / 'trip_1.mcap.zstd').write_bytes(b'no zstd frame')
    (trip / 'trip_2.mcap.zstd').write_bytes(b'its compression had only begun')
    recording = Recording(trip)
    assert len(payloads(recording)) == len(whole) - len(lost) < len(whole)
    assert recording.problems[0].startswith('trip_1.mcap.zstd is damaged')
