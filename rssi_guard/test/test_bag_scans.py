"""The block decoder against rclpy, and the export of readings."""

from array import array

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import serialize_message

from rssi_common import topics
from rssi_common.readings import read_readings
from rssi_guard.bags.blocks import Block, Message
from rssi_guard.bags.scans import decode_scans
from rssi_guard.bags.schemas import channel_of
from rssi_guard.cli import main
from rssi_msgs import msg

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
    return Block.of([Message(channel_of(topics.SCANS), 0, data) for data in payloads])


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


def test_a_malformed_message_costs_only_itself(studio):
    good = [serialize_message(studio.batch({'tag1': [-n, -n]})) for n in range(5)]
    short = serialize_message(studio.batch({'tag1': [-1]}))
    parts, malformed = decode_scans(block_of([*good[:2], good[2][:-9], b'', short, *good[3:]]))
    assert malformed == 3
    assert [dbm for part in parts for dbm in part.rssi[:, 0]] == [0, -1, -3, -4]


def export(studio):
    out = studio.data.parent / 'readings.csv'
    assert main(['export', str(studio.data), '--out', str(out)]) == 0
    return read_readings(out, timed=True)


def test_export_keeps_values_and_gives_each_shipment_its_own_points(studio):
    studio.state()
    studio.write(topics.SCANS, studio.batch({'tag1': [-51, np.nan], 'tag2': [-60, -61]}))
    studio.shipment = '=1+1'
    studio.state()
    studio.write(topics.SCANS, studio.batch({'tag1': [-52, -70]}))
    readings = export(studio)
    assert readings.points == ('S-1/tag1', 'S-1/tag2', '=1+1/tag1')
    assert readings.anchors == studio.ANCHORS
    np.testing.assert_array_equal(readings.rssi, [[-51, np.nan], [-60, -61], [-52, -70]])


def test_exported_time_ignores_clock_steps_and_repeats_and_sorts_in_backlog(make_studio):
    studio = make_studio(split_s=1)
    for step_s in 0, YEAR_S, -YEAR_S:
        studio.step_s = step_s
        studio.drive(2, ['tag1'])
    late = studio.batch({'tag1': [-99, -99]}, age_s=4.1)
    studio.write(topics.SCANS, late)
    studio.write(topics.SCANS, late)
    studio.run, studio.sequence, studio.steady_s = 'after a reboot', 0, 0.0
    studio.step_s += 66.2
    studio.drive(0.2, ['tag1'])
    readings = export(studio)
    np.testing.assert_allclose(readings.time_s, sorted([*np.arange(30) * 0.2, 1.9, 66.2]))
    assert readings.time_s[readings.rssi[:, 0] == -99] == 1.9


def test_export_replaces_neither_a_bag_nor_an_earlier_export(studio, capsys):
    studio.drive(1)
    export(studio)
    bag = next(studio.data.rglob('*.mcap'))
    assert main(['export', str(bag), '--out', str(bag), '--force']) == 2
    assert main(['export', str(bag), '--out', str(studio.data.parent / 'readings.csv')]) == 2
    assert capsys.readouterr().err.count('exists') == 2
