"""Lines and frames: the test vectors, every way to cut a stream, and fuzzing."""

import json
from pathlib import Path

import pytest
from driver_rig import Rig, registry
from hypothesis import given
from hypothesis import strategies as st

from rssi_common.keys import Keys
from rssi_driver import scan, wire
from rssi_driver.aggregator import ScanAggregator
from rssi_driver.connection import Connection
from rssi_driver.plain import parse_plain
from rssi_msgs.msg import RssiScan

VECTORS = json.loads((Path(__file__).parents[2] / 'docs' / 'protocol-vectors.json').read_text())
PLAIN = 'version: 1\nname: test\nanchors: {a: , b: }\ntags: {tag1: , old: {plain: true}}'


def test_the_driver_passes_the_test_vectors():
    tag, lines = VECTORS['tag'], {name: line.encode() for name, line in VECTORS['lines'].items()}
    anchors = {anchor['name']: bytes.fromhex(anchor['key']) for anchor in VECTORS['anchors']}
    text = (
        f'version: 1\nname: x\nanchors: {{ap1: , ap2: }}\ntags: {{tag1: {{seal: {tag["seal"]}}}}}'
    )
    aggregator = ScanAggregator(registry(text, Keys({'tag1': bytes.fromhex(tag['key'])}, anchors)))
    randoms = {16: VECTORS['driver_nonce'], 4: VECTORS['challenge']}
    connection = Connection(
        aggregator, '', 100, 5, random=lambda size: bytes.fromhex(randoms[size])
    )

    connection.receive(lines['hello'], 100)
    assert connection.pop_output(100) == lines['nonce']
    connection.receive(lines['proof'], 100)
    assert connection.pop_output(100) == lines['setup'] + lines['challenge']
    connection.receive(lines['round'] + lines['backlog'], 100.2)
    batch = aggregator.pop_batch(100.2)
    kept, live = batch.scans
    assert (live.status, live.rssi_dbm[0], live.battery_v) == ([1, 2], -48.5, 3.9)
    assert (kept.status, kept.rssi_dbm[0], kept.seal_broken) == ([1, 2], -61, True)
    assert (live.backlog, kept.backlog) == (False, True)
    assert [kept.steady_s, live.steady_s] == pytest.approx([90, 100.2])
    assert (connection.board.firmware, connection.board.backlog_dropped) == (tag['firmware'], 2)
    assert not batch.problems


def test_the_statuses_are_those_of_the_message():
    for name in ('NOT_MEASURED', 'HEARD', 'NOT_HEARD', 'REJECTED'):
        assert getattr(scan, name) == getattr(RssiScan, name)


@pytest.mark.parametrize('ending', [b'\n', b'\r\n', b'\r', b'\n\n\r'])
def test_line_endings_and_every_split_point_give_the_same_scans(ending):
    for cut in range(200):
        rig = Rig()
        connection, end, _ = rig.handshake()
        stream = (rig.round(end) + rig.round(end, (-41, -51))).replace(b'\n', ending)
        connection.receive(stream[:cut], rig.now)
        connection.receive(stream[cut:], rig.now)
        scans, problems = rig.outcome()
        assert ([each.rssi_dbm for each in scans], problems) == ([[-40, -50], [-41, -51]], set())


@given(st.lists(st.sampled_from([b'a', b'\n', b'\r', b'$', b'b' * 5000]), max_size=20))
def test_lines_do_not_depend_on_how_bytes_arrive(pieces):
    lines = wire.LineSplitter()
    one_by_one = [line for piece in pieces for line in lines.feed(piece)]
    assert one_by_one == wire.LineSplitter().feed(b''.join(pieces))
    assert all(len(line) <= wire.MAX_LINE_BYTES for line in one_by_one)


@given(st.binary(min_size=1).filter(lambda noise: noise.strip(b'\r\n')), st.booleans())
def test_garbage_is_counted_and_the_next_frame_is_accepted(noise, wired):
    rig = Rig()
    connection, end, _ = rig.handshake(connection=rig.connect(wired=wired))
    connection.receive(noise + rig.round(end), rig.now)
    scans, problems = rig.outcome()
    assert [each.rssi_dbm for each in scans] == [[-40, -50]]
    assert problems


@given(st.data())
def test_no_changed_byte_gets_through(data):
    rig = Rig()
    connection, end, _ = rig.handshake()
    line = bytearray(rig.round(end))
    line[data.draw(st.integers(0, len(line) - 5))] ^= data.draw(st.integers(1, 255))
    connection.receive(bytes(line), rig.now)
    scans, problems = rig.outcome()
    assert not scans
    assert problems


BODIES = st.binary(max_size=60) | st.builds(
    lambda head, heard: head + b''.join(heard),
    st.binary(min_size=15, max_size=15),
    st.lists(
        st.builds(wire.BEACON_READING.pack, st.integers(0, 2), st.integers(-128, 127), st.binary())
    ),
)


@given(
    st.lists(st.tuples(st.sampled_from([b'R', b'S', b'P', b'H', b'C', b'M']), BODIES), max_size=8)
)
def test_a_board_with_a_key_can_send_anything_without_harm_or_a_sign_of_life(frames):
    rig = Rig()
    connection, end, _ = rig.handshake()
    for kind, body in frames:
        connection.receive(end.up.sign(kind, body), rig.now)
        connection.pop_output(rig.now)
    for each in rig.outcome()[0]:
        assert each.backlog
        assert each.steady_s <= rig.now
        assert len(each.status) == len(each.rssi_dbm) == 2


@given(st.sampled_from([b'H', b'P', b'R', b'S', b'N', b'M']), st.binary(max_size=60), st.booleans())
def test_an_unauthenticated_frame_is_only_counted(kind, body, wired):
    rig = Rig()
    connection = rig.connect(wired=wired)
    connection.receive(wire.AuthenticatedChannel(b'').sign(kind, body), rig.now)
    assert (connection.pop_output(rig.now), rig.outcome()[0]) == (b'', [])
    assert rig.aggregator.problems.counts.total() == 1


@pytest.mark.parametrize(
    'line', [b'old,-47,-200', b'-47,-200', b' old ; -47.0 ; ', b'old\t-47\t-200', b'old, -47,']
)
def test_plain_lines_as_people_write_them(line):
    assert parse_plain(line, ['old'], 2) == ('old', [-47, -200])


def test_plain_lines_need_the_vehicle_file_to_ask_for_them():
    for text, line in (
        (PLAIN, b'tag1,-47,-50\n'),
        (PLAIN.replace('true', 'false'), b'old,-4,-5\n'),
    ):
        rig = Rig(text)
        rig.connect().receive(line, rig.now)
        assert rig.outcome() == ([], {('bad_data', '')})
    rig = Rig(PLAIN)
    rig.connect().receive(b'old,-47,-200\r\nold,47,-128\r\nold,nan,-5\r\n', rig.now)
    scans, problems = rig.outcome()
    assert [each.status for each in scans] == [[scan.HEARD, scan.NOT_HEARD], [scan.REJECTED] * 2]
    assert problems == {('bad_data', 'old'), ('bad_data', '')}


@given(st.text('old,;-.0123456789 e\t\n\x00\xff'))
def test_plain_lines_give_only_readings_in_range(text):
    rig = Rig(PLAIN)
    rig.connect().receive(f'old,{text}\n'.encode(), rig.now)
    scans, problems = rig.outcome()
    assert scans or problems
    for each in scans:
        for status, dbm in zip(each.status, each.rssi_dbm, strict=True):
            assert (status == scan.HEARD) == (-127 <= dbm < 0)
