"""The block decoder against rclpy, and the export of readings."""

from array import array

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message

from rssi_common.readings import read_readings
from rssi_common.ros import topics
from rssi_guard.cli import main
from rssi_msgs import msg
from rssi_records.bags.messages import BagMessage, MessageBlock
from rssi_records.bags.scans import decode_scans
from rssi_records.bags.schemas import decode, topic_info, typestore
from rssi_records.ros.replay.migration import as_installed
from rssi_sim import DEMO_MODEL
from rssi_sim.world import World

YEAR_S = 365 * 86_400
names = st.text('aZ9é箱_', max_size=9)


@st.composite
def batches(draw):
    anchors = draw(st.sampled_from([[], ['a'], ['front', 'é', 'sill'], ['front', 'b', 'sill']]))
    dbm = st.lists(st.integers(-127, 0), min_size=len(anchors), max_size=len(anchors))
    scan = st.builds(
        msg.RssiScan,
        tag=names,
        steady_s=st.floats(0, 1e6),
        status=st.just([1] * len(anchors)),
        rssi_dbm=dbm.map(lambda values: array('f', values)),
    )
    batch = msg.RssiScanArray(scans=draw(st.lists(scan, max_size=4)))
    batch.header.frame_id = draw(names)
    batch.header.stamp.sec = draw(st.integers(0, 2**31 - 1))
    batch.stream = msg.Stream(
        run=draw(st.sampled_from(['', 'one'])),
        sequence=draw(st.integers(0, 2**40)),
        anchors=anchors,
        heartbeat_age_s=[0.5] * len(anchors),
        notices=draw(st.lists(st.builds(msg.Notice, tag=names, detail=names), max_size=2)),
    )
    return batch


def block_of(payloads):
    return MessageBlock.of([BagMessage(topic_info(topics.SCANS), 0, data) for data in payloads])


@pytest.mark.slow
@given(st.lists(batches(), max_size=6))
def test_a_block_decodes_to_what_rclpy_serialised(sent):
    parts, malformed = decode_scans(block_of(map(serialize_message, sent)))
    assert malformed == 0
    assert [
        (part.run, list(part.anchors), part.sequence[b], part.stamp_s[b], [
            (part.tag[n], part.round_steady_s[n], part.rssi[n].tolist())
            for n in np.flatnonzero(part.batch == b)
        ])
        for part in parts
        for b in range(len(part.sequence))
    ] == [
        (b.stream.run, b.stream.anchors, b.stream.sequence, b.header.stamp.sec, [
            (scan.tag, scan.steady_s, list(scan.rssi_dbm)) for scan in b.scans
        ])
        for b in sent
    ]  # fmt: skip


def test_a_malformed_message_costs_only_itself(recorder):
    good = [serialize_message(recorder.batch({'tag1': [-n, -n]})) for n in range(5)]
    short = serialize_message(recorder.batch({'tag1': [-1]}))
    parts, malformed = decode_scans(block_of([*good[:2], good[2][:-9], b'', short, *good[3:]]))
    assert malformed == 3
    assert [dbm for part in parts for dbm in part.rssi[:, 0]] == [0, -1, -3, -4]


def test_scans_are_decoded_by_the_definition_in_the_bag(recorder):
    """This one has new fields of several kinds, and lacks `backlog`."""
    installed = topic_info(topics.SCANS)
    text = installed.definition.replace('bool backlog', '')
    text = text.replace('uint8[] status', 'float64[] extra\nint16[3] fixed\nuint8[] status')
    channel = installed._replace(definition=text.replace('string run', 'bool new\nstring run'))
    sent = recorder.batch({'tag1': [-51, -62], 'tag22': [-40, -41]})
    other = decode(BagMessage(installed, 0, serialize_message(sent)))
    other.stream.new = True
    for count, scan in enumerate(other.scans):
        scan.extra, scan.fixed = np.ones(count), np.ones(3, np.int16)
    data = typestore(channel.type, channel.definition).serialize_cdr(other, channel.type)
    message = BagMessage(channel._replace(topic='scans'), 0, bytes(data))

    (scans,), _ = decode_scans(MessageBlock.of([message]))
    assert (scans.run, scans.tag.names) == ('first', ['tag1', 'tag22'])
    assert scans.rssi.tolist() == [[-51, -62], [-40, -41]]
    assert as_installed(message) == deserialize_message(serialize_message(sent), type(sent))


def export(recorder):
    out = recorder.data.parent / 'readings.csv'
    assert main(['export', str(recorder.data), '--out', str(out)]) == 0
    return read_readings(out, timed=True)


def test_export_keeps_values_and_gives_each_shipment_its_own_points(recorder):
    recorder.state()
    recorder.write(topics.SCANS, recorder.batch({'tag1': [-51, np.nan], 'tag2': [-60, -61]}))
    recorder.shipment = '=1+1'
    recorder.state()
    recorder.write(topics.SCANS, recorder.batch({'tag1': [-52, -70]}))
    readings = export(recorder)
    assert readings.points == ('S-1/tag1', 'S-1/tag2', '=1+1/tag1')
    assert readings.anchors == recorder.ANCHORS
    np.testing.assert_array_equal(readings.rssi, [[-51, np.nan], [-60, -61], [-52, -70]])


def test_exported_time_ignores_clock_steps_and_repeats_and_sorts_in_backlog(make_recorder):
    recorder = make_recorder(split_s=1)
    for step_s in 0, YEAR_S, -YEAR_S:
        recorder.step_s = step_s
        recorder.drive(2, ['tag1'])
    late = recorder.batch({'tag1': [-99, -99]}, age_s=4.1)
    recorder.write(topics.SCANS, late)
    recorder.write(topics.SCANS, late)
    recorder.run, recorder.sequence, recorder.steady_s = 'after a reboot', 0, 0.0
    recorder.step_s += 66.2
    recorder.drive(0.2, ['tag1'])
    readings = export(recorder)
    np.testing.assert_allclose(readings.time_s, sorted([*np.arange(30) * 0.2, 1.9, 66.2]))
    assert readings.time_s[readings.rssi[:, 0] == -99] == 1.9


@pytest.mark.slow
def test_detect_sees_in_an_export_that_a_tag_fell_silent_for_good(recorder, capsys):
    world = World(tags=2, seed=1)
    recorder.ANCHORS = tuple(world.anchors)
    for recorder.shipment in 'S-1', 'S-2':
        recorder.state()
        for number in range(200):
            rounds = zip(['tag1', 'tag2'][: 2 if number < 100 else 1], world.step(), strict=False)
            recorder.write(topics.SCANS, recorder.batch(dict(rounds)))
    export(recorder)
    assert main(['detect', str(DEMO_MODEL), str(recorder.data.parent / 'readings.csv')]) == 0
    onsets = [row.split(',') for row in capsys.readouterr().out.splitlines()]
    assert [(point, cause) for point, _, level, cause in onsets if level == 'alarm'] == [
        ('S-1/tag2', 'silent'),
        ('S-2/tag2', 'silent'),
    ]


def test_export_keeps_rounds_that_come_ten_minutes_late(make_recorder):
    recorder = make_recorder(split_s=100)
    for _ in range(40):
        recorder.steady_s += 60
        recorder.write(topics.SCANS, recorder.batch({'tag1': [-50, -50]}))
        recorder.write(topics.SCANS, recorder.batch({'tag1': [-99, -99]}, age_s=630))
    readings = export(recorder)
    assert (readings.rssi[:, 0] == -99).sum() == 40


def test_export_replaces_neither_a_bag_nor_an_earlier_export(recorder, capsys):
    recorder.drive(1)
    export(recorder)
    bag = next(recorder.data.rglob('*.mcap'))
    assert main(['export', str(bag), '--out', str(bag), '--force']) == 2
    assert main(['export', str(bag), '--out', str(recorder.data.parent / 'readings.csv')]) == 2
    assert capsys.readouterr().err.count('exists') == 2
