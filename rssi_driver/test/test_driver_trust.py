"""Whom the driver believes: keys, replays, delays, duplicates and anchors."""

import math
from dataclasses import replace

import pytest
from driver_rig import KEYS, VEHICLE, Rig, registry

from rssi_common.errors import UserError
from rssi_driver import wire
from rssi_driver.clock_file import FILE_NAME, restore_clocks, save_clocks
from rssi_driver.scan import HEARD, REJECTED
from rssi_driver.wire import Role

REFUSED = {('authentication_failed', 'tag1')}


@pytest.fixture
def rig():
    return Rig()


def test_a_wrong_key_is_refused_and_leaves_the_true_session_alone(rig):
    connection, end, _ = rig.handshake()
    _, clone, _ = rig.handshake(key=bytes(32))
    assert (clone.is_ready, rig.outcome()) == (False, ([], REFUSED))
    connection.receive(rig.round(end), rig.now)
    assert len(rig.outcome()[0]) == 1


def test_unknown_names_never_become_subjects_and_are_reported_once_a_second(rig):
    for number in range(100):
        rig.now += 0.019
        rig.handshake(f'<name {number}>', key=bytes(32))
    problems = rig.aggregator.pop_batch(rig.now).problems
    assert [(each.subject, 'name' in each.detail) for each in problems] == [('', False)] * 2
    assert rig.aggregator.problems.counts['authentication_failed'] == 100


def test_a_replayed_line_counts_once(rig):
    connection, end, _ = rig.handshake()
    connection.receive(rig.round(end) * 2, rig.now)
    scans, problems = rig.outcome()
    assert (len(scans), problems) == (1, REFUSED)


def test_a_replayed_stream_fails_and_replaces_nothing(rig):
    connection, end, recorded = rig.handshake()
    replay = rig.connect()
    replay.receive(recorded + rig.round(end), rig.now)
    assert rig.outcome() == ([], REFUSED)
    assert (connection.is_expired(rig.now), replay.is_expired(rig.now + 5.1)) == (False, True)


def test_only_a_completed_handshake_replaces_a_connection(rig):
    old, end, _ = rig.handshake()
    rig.connect().receive(end.hello, rig.now)
    assert not old.is_expired(rig.now)
    new, _, _ = rig.handshake()
    old.receive(rig.round(end), rig.now)
    assert (old.is_expired(rig.now), new.is_expired(rig.now)) == (True, False)
    assert rig.outcome() == ([], set())


def test_an_open_but_silent_connection_is_given_up(rig):
    connection, _, _ = rig.handshake()
    connection.receive(b'garbage is no sign of life\n', rig.now + 14)
    assert (connection.is_expired(rig.now + 14), connection.is_expired(rig.now + 16)) == (
        False,
        True,
    )


@pytest.mark.parametrize(('mode', 'limit_s'), [('beacon', 5), ('scan', 8)])
def test_a_stream_delayed_past_its_limit_is_history_and_is_reported(mode, limit_s):
    rig = Rig(VEHICLE.replace('tag1: ', f'tag1: {{mode: {mode}}}'))
    connection, end, _ = rig.handshake()
    challenged_s = rig.now
    first, second = rig.round(end), rig.round(end)
    connection.receive(first, challenged_s + limit_s - 0.1)
    (scan,), problems = rig.outcome()
    assert (scan.backlog, problems) == (False, set())
    assert scan.steady_s == pytest.approx(challenged_s + 0.2, abs=0.01)
    connection.receive(second, challenged_s + limit_s + 0.1)
    (scan,), problems = rig.outcome()
    assert (scan.backlog, problems) == (True, {('stream_delayed', 'tag1')})


def test_a_tag_in_beacon_mode_cannot_leave_out_its_beacons(rig):
    connection, end, _ = rig.handshake()
    connection.receive(end.report(wire.SUMMARY, b'\xd0\xd0', rig.now), rig.now)
    assert rig.outcome() == ([], {('bad_data', 'tag1')})


@pytest.mark.parametrize('rate', [1 - 1e-4, 1 + 1e-4])
def test_clocks_that_drift_for_a_week_stay_trusted(rig, rate):
    connection, end, _ = rig.handshake()
    for _ in range(7 * 24):
        rig.wait(3600, connection, end)
        for board in (end.identity, *rig.anchors):
            board.started_s += 3600 * (1 - rate)
        connection.receive(rig.round(end), rig.now)
        (scan,), problems = rig.outcome()
        assert (scan.status, problems) == ([HEARD, HEARD], set())
        assert scan.steady_s == pytest.approx(rig.now, abs=0.01)


@pytest.mark.parametrize('duplicate', [{'boot': 4}, {'boot': 5, 'started_s': 60}, {'boot': 6}])
def test_a_second_board_with_the_same_key_is_refused(rig, duplicate):
    connection, _, _ = rig.handshake(boot=5)
    _, end, _ = rig.handshake(**duplicate)
    assert (end.is_ready, connection.is_expired(rig.now)) == (False, False)
    assert rig.outcome() == ([], REFUSED)


def test_a_newer_protocol_is_named(rig):
    hello = wire.HELLO_HEAD.pack(2, Role.TAG, bytes(16)) + b'tag1'
    rig.connect().receive(
        wire.AuthenticatedChannel(KEYS.tags['tag1']).sign(wire.HELLO, hello), rig.now
    )
    assert rig.outcome() == ([], {('firmware_mismatch', 'tag1')})


def test_revoking_ends_a_session_and_a_handshake_but_no_other_tags(rig):
    connection, end, _ = rig.handshake()
    other, _, _ = rig.handshake('tag2')
    halfway, late = rig.connect(), type(end)(end.identity)
    halfway.receive(late.hello, rig.now)
    rig.aggregator.set_registry(registry(keys=replace(KEYS, tags={'tag2': KEYS.tags['tag2']})))
    connection.receive(rig.round(end), rig.now)
    halfway.receive(late.receive(halfway.pop_output(rig.now), rig.now), rig.now)
    assert (connection.is_expired(rig.now), other.is_expired(rig.now)) == (True, False)
    assert (halfway.board, rig.outcome()) == (None, ([], REFUSED))


def test_tags_start_again_when_the_anchors_change(rig):
    connection, _, _ = rig.handshake()
    rig.aggregator.set_registry(registry(VEHICLE.replace('a: , b: ', 'b: , a: ')))
    assert connection.is_expired(rig.now)
    assert rig.handshake()[1].ids == [wire.anchor_id(KEYS.anchors[name]) for name in 'ba']


def test_a_beacon_counts_once_for_each_tag(rig):
    heard = wire.BEACON_READING.pack(0, -40, rig.anchors[0].token(rig.now))
    louder = wire.BEACON_READING.pack(0, -20, rig.anchors[0].token(rig.now))
    for name in ('tag1', 'tag2'):
        connection, end, _ = rig.handshake(name)
        connection.receive(end.report(wire.ROUND, heard + louder, rig.now), rig.now)
    scans, problems = rig.outcome()
    assert ([scan.rssi_dbm[0] for scan in scans], problems) == (
        [-40, -40],
        {('anchor_forged', 'a')},
    )


def test_a_heartbeat_dates_the_beacons_of_an_anchor_that_no_tag_hears(rig):
    anchor, heart, _ = rig.handshake('a', Role.ANCHOR)
    anchor.receive(heart.report(wire.ROUND, b'', rig.now, flags=0), rig.now)
    connection, end, _ = rig.handshake()
    rig.anchors[0].started_s += 30  # a recording, half a minute old
    connection.receive(rig.round(end), rig.now)
    batch = rig.aggregator.pop_batch(rig.now)
    assert batch.scans[0].status == [REJECTED, HEARD]
    assert batch.heartbeat_age_s == pytest.approx([0.2, math.nan], nan_ok=True)


@pytest.mark.parametrize('recording', [{'started_s': 30}, {'boot': 0}])
def test_a_recording_that_came_first_cannot_shut_out_the_true_anchor(rig, recording):
    connection, end, _ = rig.handshake()
    rig.anchors[0] = replace(rig.anchors[0], **recording)
    connection.receive(rig.round(end), rig.now)
    assert rig.handshake('a', Role.ANCHOR)[1].is_ready
    connection.receive(rig.round(end), rig.now)
    assert [scan.status[0] for scan in rig.outcome()[0]] == [HEARD, REJECTED]


@pytest.mark.parametrize(
    ('change', 'status'),
    [({'boot': 0}, REJECTED), ({'started_s': 30}, REJECTED), ({}, HEARD), ({'boot': 2}, HEARD)],
)
def test_old_beacons_stay_old_through_a_restart(rig, tmp_path, change, status):
    connection, end, _ = rig.handshake()
    connection.receive(rig.round(end), rig.now)
    save_clocks(tmp_path, rig.aggregator.anchors)
    later = Rig()
    later.now += 5
    restore_clocks(tmp_path, later.aggregator.anchors, later.now)
    later.anchors[0] = replace(later.anchors[0], **change)
    connection, end, _ = later.handshake()
    connection.receive(later.round(end), later.now)
    (scan,), problems = later.outcome()
    assert (scan.status, bool(problems)) == ([status, HEARD], status == REJECTED)


@pytest.mark.parametrize('content', ['', '[]', '{"version": 2}', '{"version": 1, "clocks": 3}'])
def test_damaged_anchor_clocks_are_named(rig, tmp_path, content):
    (tmp_path / FILE_NAME).write_text(content)
    with pytest.raises(UserError, match=FILE_NAME):
        restore_clocks(tmp_path, rig.aggregator.anchors, rig.now)
