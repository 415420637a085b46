"""The block decoder against rclpy."""

from array import array

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message

from rssi_common.ros import topics
from rssi_msgs import msg
from rssi_records.bags.messages import BagMessage, MessageBlock
from rssi_records.bags.scans import decode_scans
from rssi_records.bags.schemas import decode, topic_info, typestore
from rssi_records.ros.replay.migration import as_installed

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
