import pytest
from guard_bench import Bench, vehicle
from hypothesis import given
from hypothesis import strategies as st

from movement_detector.custody.batch import EstimatedRound, Notice
from movement_detector.inference.flags import DetectionFlag
from rssi_common.causes import Custody, Level
from rssi_common.events import Position

ALARM, WARNING, FAULT = Level.ALARM, Level.WARNING, Level.FAULT
YEAR_S = 365 * 86400


def test_a_quiet_trip_is_secure_and_says_nothing():
    bench = Bench().armed().run(600)
    assert bench.guard.level is Level.NORMAL
    assert bench.events == []


def test_an_alarm_latches_until_it_is_acknowledged_and_its_cause_has_gone():
    bench = Bench().armed()
    bench.flags['a'] = DetectionFlag.OUTSIDE
    bench.run(1)
    bench.flags['a'] = DetectionFlag.INSIDE
    bench.run(5)
    assert bench.guard.sounding
    bench.flags['a'] = DetectionFlag.OUTSIDE
    bench.run(1).act('acknowledge')
    assert (bench.guard.level, bench.guard.sounding) == (ALARM, False)
    bench.flags['a'] = DetectionFlag(0)  # not knowing is no confirmation
    assert bench.run(5).guard.level is ALARM
    bench.flags['a'] = DetectionFlag.INSIDE
    assert bench.run(1).guard.level is Level.NORMAL
    kinds = [event.kind for event in bench.events if event.level is ALARM]
    assert kinds == ['raised', 'raised', 'acknowledged', 'cleared']


@pytest.mark.parametrize(('gap_s', 'warnings', 'alarms'), [(1.6, 0, 0), (9.6, 1, 0), (10.2, 1, 1)])
def test_gaps_under_the_timeout_stay_quiet_and_longer_ones_alarm_once(gap_s, warnings, alarms):
    bench = Bench().armed()
    del bench.flags['a']
    bench.run(gap_s)
    bench.flags['a'] = DetectionFlag.INSIDE
    bench.run(30)
    assert bench.raised(WARNING) == [('drum', 'silent')] * warnings
    assert bench.raised(ALARM) == [('drum', 'silent')] * alarms


def test_a_scanning_tag_gets_timeouts_of_its_own_pace():
    bench = Bench(truck=vehicle('{drum: {tag: slow}}'))
    for _ in range(10):
        bench.run(0.2, [EstimatedRound('slow', bench.steady_s + 0.2, DetectionFlag.INSIDE)]).run(
            2.4
        )
    assert bench['drum'].custody is Custody.GUARDED
    assert bench.raised(WARNING, ALARM) == []
    assert bench.run(13).raised(ALARM) == [('drum', 'silent')]


def test_lost_signal_clears_no_warning():
    bench = Bench().armed()
    bench.flags['a'] = DetectionFlag.DOUBTFUL
    bench.run(1).flags.pop('a')
    assert 'cleared' not in bench.run(8).kinds()


def test_rounds_that_hear_nothing_are_silence():
    bench = Bench().armed()
    del bench.flags['a']
    for _ in range(55):
        bench.run(0.2, [EstimatedRound('a', bench.steady_s, None)])
    assert bench.raised(ALARM) == [('drum', 'silent')]


def test_a_broken_seal_is_an_alarm_and_a_low_battery_one_fault():
    bench = Bench().armed()
    bench.extras['a'] = {'seal_broken': True}
    for volts in (3.49, 3.52, 3.48, 3.55):
        bench.extras['b'] = {'battery_v': volts}
        bench.run(1)
    assert bench.raised(ALARM, FAULT) == [('drum', 'seal_broken'), ('crate', 'low_battery')]
    assert bench['crate'].level is Level.NORMAL


def test_a_spare_tag_raises_nothing_but_a_forgery_of_it_does():
    bench = Bench().armed()
    bench.flags['spare'] = DetectionFlag.OUTSIDE
    bench.run(5, notices=[Notice('rebooted', 'spare', 'spare')])
    assert bench.events == []
    bench.run(5, notices=[Notice('authentication_failed', 'spare', 'spare')])
    assert bench.raised(FAULT) == [('', 'authentication_failed:spare')]
    assert bench.run(31).kinds() == ['raised', 'cleared']


@pytest.mark.parametrize(
    ('ages_s', 'alarms'), [((4, 3, 2), 1), ((3,), 0), ((12, 11, 10), 0)], ids=str
)
def test_backlog_raises_an_alarm_only_if_it_agrees_and_fills_a_gap(ages_s, alarms):
    bench = Bench().armed().run(20)
    del bench.flags['a']
    bench.run(5).flags['a'] = DetectionFlag.INSIDE
    late = [
        EstimatedRound('a', bench.steady_s - age, DetectionFlag.OUTSIDE, backlog=True)
        for age in ages_s
    ]
    assert len(bench.run(0.2, late).raised(ALARM)) == alarms


def test_backlog_is_no_sign_of_life_and_clears_nothing():
    bench = Bench().armed()
    bench.flags['a'] = DetectionFlag.OUTSIDE
    bench.run(1).act('acknowledge')
    del bench.flags['a']
    for _ in range(55):
        bench.run(0.2, [EstimatedRound('a', bench.steady_s, DetectionFlag.INSIDE, backlog=True)])
    assert [c.raised.cause for c in bench['drum'].conditions.of(ALARM)] == ['outside', 'silent']


def test_a_dead_anchor_is_a_fault_and_with_a_door_open_an_alarm():
    bench = Bench().armed().run(15)
    bench.dead = {'sill'}
    assert bench.run(6).raised(FAULT, ALARM) == [('', 'anchor_lost:sill')]
    assert bench.guard.level is Level.NORMAL
    bench.guard.on_door(True)
    assert bench.run(1).raised(ALARM) == [('', 'anchor_lost:sill')]
    assert 'door_opened' in bench.kinds()


def test_an_anchor_that_died_long_ago_does_not_alarm_at_every_stop():
    bench = Bench().armed()
    bench.dead = {'sill'}
    bench.run(300).guard.on_door(True)
    assert bench.run(5).raised(ALARM) == []


def test_an_anchor_that_another_tag_hears_is_not_lost():
    bench = Bench().armed()
    bench.extras['a'] = {'lost_anchors': 0b100}
    assert bench.run(20).events == []


def test_an_anchor_has_30_s_to_rejoin_after_an_outage():
    bench = Bench().armed().run(15)
    flags, bench.flags, bench.dead = bench.flags, {}, {'left', 'right', 'sill'}
    bench.run(8)
    bench.flags, bench.dead = flags, {'sill'}
    assert bench.run(28).raised(FAULT) == []
    assert bench.run(3).raised(FAULT) == [('', 'anchor_lost:sill')]


def test_a_lost_access_point_is_not_blamed_on_the_anchors():
    bench = Bench().armed().run(15)
    bench.guard.on_door(True)
    flags, bench.flags, bench.dead = bench.flags, {}, {'left', 'right', 'sill'}
    bench.run(9)
    bench.flags, bench.dead = flags, set()
    assert [cause for _, cause in bench.run(0.4).raised(ALARM, FAULT)] == []


def test_a_shut_door_silences_no_theft_and_events_carry_the_position():
    bench = Bench().armed()
    bench.guard.on_door(False)
    bench.guard.sensors.on_fix(Position(48.1, 11.5), bench.guard.now)
    bench.run(1).flags['a'] = DetectionFlag.OUTSIDE
    (event,) = bench.run(1).events
    assert (event.level, event.position) == (ALARM, Position(48.1, 11.5))
    assert event.last_inside.position == Position(48.1, 11.5)
    assert event.stamp - event.last_inside.stamp == pytest.approx(0.2, abs=1e-3)


def test_stale_inputs_are_faults_and_a_stale_position_is_unknown():
    bench = Bench(door_sensor=True, external_alarms=('dose',)).armed()
    bench.guard.sensors.on_fix(Position(1, 2), bench.guard.now)
    stale = ['input_stale:door_open', 'input_stale:external/dose', 'input_stale:fix']
    assert [cause for _, cause in bench.run(11).raised(FAULT)] == stale
    assert bench.events[-1].position is None


def test_another_module_raises_a_latched_alarm():
    bench = Bench(external_alarms=('dose',)).armed()
    bench.guard.on_external('dose', True)
    bench.guard.on_external('dose', False)
    assert bench.run(1).raised(ALARM) == [('', 'external:dose')]
    assert bench.guard.sounding


def test_a_node_that_stops_reporting_is_a_fault():
    bench = Bench(expected_nodes=('siren',)).armed()
    bench.guard.on_node_status('uplink', True, [Notice('output_failed')])
    causes = [cause for _, cause in bench.run(40).raised(FAULT)]
    assert causes == ['output_failed:uplink', 'node_lost:uplink', 'node_lost:siren']


@given(st.sampled_from([-YEAR_S, YEAR_S]), st.integers(0, 40), st.booleans())
def test_a_clock_that_steps_neither_raises_nor_hides_an_alarm(step_s, rounds, silent):
    bench = Bench().armed()
    bench.act('authorize_removal', 'crate')
    if silent:
        del bench.flags['a']
    bench.run(rounds / 5).stamp += step_s
    bench.run(12)
    assert bench.raised(ALARM) == [('drum', 'silent')] * silent
    assert bench['crate'].custody is Custody.RELEASED


@given(
    st.lists(
        st.tuples(st.sampled_from([None, DetectionFlag(0), *DetectionFlag]), st.integers(1, 60)),
        max_size=8,
    )
)
def test_secure_needs_a_fresh_round_with_no_bad_sign_and_no_alarm_so_far(script):
    bench = Bench().armed()
    for flags, rounds in script:
        bench.flags = {'b': DetectionFlag.INSIDE} | ({} if flags is None else {'a': flags})
        bench.run(rounds / 5)
        unsafe = bench.raised(ALARM) or (
            rounds > 10 if not flags else flags != DetectionFlag.INSIDE
        )
        if unsafe:
            assert bench.guard.level > Level.NORMAL


def test_rounds_that_come_late_end_a_silence_no_earlier_than_it_began():
    bench = Bench().armed()
    stalled_s = bench.steady_s
    del bench.flags['a']
    bench.run(4).run(
        0.2, [EstimatedRound('a', stalled_s + n / 5, DetectionFlag.INSIDE) for n in range(1, 22)]
    )
    raised, cleared = bench.events
    assert cleared.stamp >= raised.stamp - 1e-3


def test_a_delivered_package_raises_no_battery_fault():
    bench = Bench().armed()
    bench.extras['a'] = {'battery_v': 3.3}
    bench.run(1).act('disarm', 'drum', delivered=True, tag_removed=True)
    assert bench.run(1)['drum'].conditions.of(FAULT) == []
