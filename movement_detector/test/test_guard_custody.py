import pytest
from guard_bench import Bench, vehicle
from hypothesis import given
from hypothesis import strategies as st

from movement_detector.custody.saved import SavedState
from movement_detector.inference.flags import DetectionFlag
from rssi_common.causes import Custody, Level

ALARM, WARNING, FAULT = Level.ALARM, Level.WARNING, Level.FAULT


def test_a_package_left_on_the_dock_is_not_secure_and_becomes_a_fault():
    bench = Bench()
    bench.flags['b'] = DetectionFlag.OUTSIDE
    bench.run(61)
    assert (bench['drum'].custody, bench['crate'].custody) == (Custody.GUARDED, Custody.WAITING)
    assert bench.raised(WARNING, ALARM, FAULT) == [('crate', 'not_armed')]
    assert bench.guard.level is Level.UNKNOWN


def test_a_package_is_not_armed_while_it_is_carried_about():
    bench = Bench()
    bench.flags['a'] = DetectionFlag.INSIDE | DetectionFlag.HANDLED
    assert bench.run(10)['drum'].custody is Custody.WAITING


def test_an_empty_vehicle_is_not_secure():
    assert Bench(truck=vehicle('{}')).run(5).guard.level is Level.UNKNOWN


def test_arming_says_what_is_not_ready():
    bench = Bench(arm_after_s=999)
    bench.flags['a'], bench.extras['b'] = DetectionFlag.DOUBTFUL, {'battery_v': 3.7}
    outcome = bench.run(3).act('arm')
    assert not outcome.success
    assert bench.guard.guarded == []
    for part, finding in zip(('doubtful', 'battery', 'nobody'), outcome.not_ready, strict=True):
        assert part in finding
    assert bench.act('arm', force=True).success
    assert bench.raised(WARNING) == [('drum', 'doubtful')]
    assert all('forced' in e.detail for e in bench.events if e.kind == 'armed')


def test_a_ready_vehicle_arms():
    bench = Bench(arm_after_s=999).run(3)
    bench.guard.on_node_status('siren', True, [])
    assert bench.act('arm').success
    assert bench.guard.level is Level.NORMAL


def test_a_removal_covers_one_package_for_a_limited_time():
    bench = Bench().armed()
    assert bench.act('authorize_removal', 'drum', duration_s=20).success
    bench.flags = dict.fromkeys('ab', DetectionFlag.OUTSIDE)
    assert bench.run(19).raised(ALARM) == [('crate', 'outside')]
    assert bench.run(2).raised(ALARM) == [('crate', 'outside'), ('drum', 'overdue')]


def test_releasing_does_not_silence_an_alarm():
    bench = Bench().armed()
    bench.flags['a'] = DetectionFlag.OUTSIDE
    bench.run(1).act('disarm', 'drum', delivered=True)
    assert bench.guard.sounding
    bench.act('acknowledge')
    assert bench.run(20).guard.level is Level.NORMAL


@pytest.mark.parametrize(
    ('kind', 'packages', 'options', 'message'),
    [
        ('disarm', ['drum', 'crat'], {}, 'Did you mean "crate"'),
        ('disarm', [], {'duration_s': float('nan')}, 'at most 24 hours'),
        ('disarm', [], {'duration_s': -1.0}, 'at most 24 hours'),
        ('disarm', [], {'reason': 'x' * 501}, 'at most 500'),
        ('authorize_removal', [], {}, 'name the package'),
        ('declare_missing', [], {}, 'name the package'),
        ('recover', ['drum'], {}, 'not missing'),
        ('replace_tag', ['drum'], {}, 'Name the new tag'),
        ('replace_tag', ['drum'], {'tag': 'spar'}, 'Did you mean "spare"'),
        ('disarm', ['drum'], {'tag_removed': True}, 'only a package that is delivered'),
        ('authorize_removal', [''], {}, 'no package'),
    ],
)
def test_a_bad_request_changes_nothing(kind, packages, options, message):
    bench = Bench().armed()
    assert message in bench.act(kind, *packages, **options).message
    assert bench.events == []


@pytest.mark.parametrize('packages', ['{crate: {tag: b}}', '{drum: {tag: spare}, crate: {tag: b}}'])
def test_editing_the_manifest_releases_nothing(packages):
    bench = Bench().armed()
    bench.guard.reload(vehicle(packages))
    bench.flags |= {'a': DetectionFlag.OUTSIDE, 'spare': DetectionFlag.INSIDE}
    assert bench.run(1).raised(ALARM) == [('drum', 'outside')]


def test_a_delivered_package_that_the_next_shipment_lists_is_waiting():
    bench = Bench().armed()
    bench.act('disarm', 'drum', delivered=True, tag_removed=True)
    bench = bench.restarted().run(5)
    assert bench['drum'].custody is Custody.DELIVERED
    assert bench.guard.level is Level.NORMAL
    bench.guard.reload(vehicle(shipment='two'))
    assert (bench['drum'].custody, bench['crate'].custody) == (Custody.WAITING, Custody.GUARDED)


def test_a_restart_keeps_the_latch_and_says_nothing_false():
    bench = Bench().armed()
    bench.flags['a'] = DetectionFlag.OUTSIDE
    after = bench.run(1).restarted(off_s=45)
    assert (after['drum'].level, after['crate'].level) == (ALARM, Level.UNKNOWN)
    assert [e.duration_s for e in after.events if e.kind == 'gap'] == [45]
    after.flags = {}
    after.run(50).flags = dict.fromkeys('ab', DetectionFlag.INSIDE)
    assert after.run(1).raised(WARNING, ALARM) == [('', 'monitoring_lost')]
    assert after.guard.sounding
    after.act('acknowledge')
    assert after.guard.level is Level.NORMAL


def test_a_package_taken_while_the_power_was_off_is_an_alarm():
    after = Bench().armed().restarted()
    del after.flags['a']
    assert after.run(59).raised(ALARM) == []
    assert after.guard.level is WARNING
    assert after.run(2).raised(ALARM) == [('drum', 'not_returned')]


def test_restarting_again_and_again_buys_no_time():
    bench = Bench().armed()
    for _ in range(5):
        bench = bench.restarted()
        del bench.flags['a']
        bench.run(15)
    assert bench['drum'].level is ALARM


@pytest.mark.parametrize('run', ['first', 'second'])
def test_an_outage_has_its_own_cause_and_poses_as_no_removal(run):
    bench = Bench().armed()
    bench.guard.on_input_timeout(3)
    assert bench.guard.level is WARNING
    bench.guard.on_input_timeout(20)
    bench.skip(20)
    bench.driver_run = run
    assert bench.run(5).raised(WARNING, ALARM, FAULT) == [('', 'monitoring_lost')] * 2
    assert [round(e.duration_s) for e in bench.events if e.kind == 'gap'] == [20]
    bench.act('acknowledge')
    assert bench.guard.level is Level.NORMAL


def test_a_driver_whose_clock_starts_afresh_still_times_silence():
    bench = Bench().armed()
    bench.driver_run, bench.steady_s = 'second', 1.0
    bench.run(1).flags.pop('a')
    assert bench.run(11).raised(ALARM) == [('drum', 'silent')]


def test_a_package_delivered_with_an_alarm_is_guarded_in_the_next_shipment():
    bench = Bench().armed()
    bench.flags['a'] = DetectionFlag.OUTSIDE
    bench.run(1).act('disarm', 'drum', delivered=True)
    bench.guard.reload(vehicle(shipment='two'))
    bench.act('acknowledge')
    assert bench.run(1).guard.level is Level.UNKNOWN
    bench.flags['a'] = DetectionFlag.INSIDE
    assert bench.run(3)['drum'].custody is Custody.GUARDED


def test_forcing_a_silent_package_is_not_secure_for_a_moment():
    bench = Bench().armed()
    bench.act('disarm', 'drum')
    del bench.flags['a']
    bench.run(30).act('arm', force=True)
    assert bench.guard.level is not Level.NORMAL


def test_after_a_restart_only_a_confirmation_makes_the_vehicle_secure():
    after = Bench().armed().restarted()
    after.flags['a'] = DetectionFlag(0)
    assert after.run(1).guard.level is Level.UNKNOWN
    after.flags['a'] = DetectionFlag.INSIDE
    assert after.run(0.2).guard.level is Level.NORMAL


def starved(bench, seconds):
    bench.guard.on_input_timeout(seconds)
    bench.drain()
    bench.skip(seconds)
    return bench


@pytest.mark.parametrize('first_s', [0, 3], ids=['before the first batch', 'later'])
def test_a_package_listed_and_forced_in_an_outage_still_alarms_on_silence(first_s):
    bench = starved(Bench(truck=vehicle('{}')).run(first_s), 600)
    bench.guard.reload(vehicle('{drum: {tag: spare}}'))
    bench.act('arm', force=True)
    assert ('drum', 'silent') in bench.run(11).raised(ALARM)
    assert max(event.stamp for event in bench.events) <= bench.stamp


@pytest.mark.parametrize('restart', ['before', 'after'])
def test_a_release_made_in_an_outage_lasts_no_longer_than_it_says(restart):
    bench = Bench().armed()
    bench = starved(bench.restarted() if restart == 'before' else bench, 600)
    bench.act('disarm', duration_s=20)
    bench = bench.restarted(off_s=0) if restart == 'after' else bench
    assert bench.run(19)['drum'].custody is Custody.RELEASED
    assert bench.run(4)['drum'].custody is Custody.GUARDED


@pytest.mark.parametrize('first_s', [0, 1], ids=['before the first batch', 'later'])
def test_a_long_outage_does_not_use_up_the_time_to_come_back(first_s):
    bench = Bench().armed().restarted()
    bench.flags = {}
    starved(bench.run(first_s), 100).driver_run = 'second'
    assert bench.run(55).raised(ALARM) == [('', 'monitoring_lost')]
    assert ('drum', 'not_returned') in bench.run(6).raised(ALARM)


STEPS = st.one_of(
    st.tuples(
        st.sampled_from('ab'),
        st.sampled_from([DetectionFlag.INSIDE, DetectionFlag.OUTSIDE, DetectionFlag.SHIELDED]),
    ),
    st.tuples(
        st.sampled_from(['arm', 'disarm', 'acknowledge']), st.sampled_from(['drum', 'crate'])
    ),
)


@given(st.lists(STEPS, max_size=12))
def test_the_journal_alone_restores_what_the_snapshot_does(steps):
    bench = Bench()
    for first, second in steps:
        if first in bench.flags:
            bench.flags[first] = second
        else:
            bench.act(first, second, force=True, duration_s=5)
        bench.run(2.4)
    rebuilt = SavedState()
    for event in bench.events:
        rebuilt.apply(event)

    def essence(saved):
        alarms = {(a.raised.package, a.key, a.acknowledged_by) for a in saved.alarms}
        return alarms, {name: (p.tag, p.custody) for name, p in saved.packages.items()}

    assert essence(rebuilt) == essence(bench.guard.save())
