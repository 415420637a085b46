"""Releases, deliveries, missing packages and edits of the manifest, case by case."""

import pytest
from guard_bench import EPOCH, Bench, vehicle

from movement_detector.custody.batch import EstimatedRound
from movement_detector.custody.conditions import PendingChanges
from movement_detector.custody.package import PackageGuard
from movement_detector.custody.saved import SavedState
from movement_detector.inference.flags import DetectionFlag
from movement_detector.settings import DetectorSettings
from rssi_common.causes import Custody, Level
from rssi_common.events import Event

ALARM, WARNING, FAULT = Level.ALARM, Level.WARNING, Level.FAULT
WITHOUT_DRUM = '{crate: {tag: b}}'
DRUM_ON_SPARE = '{drum: {tag: spare}, crate: {tag: b}}'


def placed(bench, flags, seconds=1, tag='a'):
    """Run with this tag reading so, or silent."""
    bench.flags.pop(tag, None)
    bench.flags |= {} if flags is None else {tag: flags}
    return bench.run(seconds)


def delivered():
    bench = Bench().armed()
    bench.act('disarm', 'drum', delivered=True)
    return placed(bench, DetectionFlag.OUTSIDE)


def arm(bench, *packages):
    bench.guard.on_node_status('siren', True, [])
    return bench.act('arm', *packages)


@pytest.mark.parametrize('flags', [DetectionFlag.OUTSIDE, DetectionFlag.SHIELDED, None], ids=str)
def test_a_package_that_is_not_back_from_a_release_is_a_warning_and_then_one_alarm(flags):
    bench = Bench().armed()
    bench.act('authorize_removal', 'drum')
    assert placed(bench, flags, 239).raised(WARNING, ALARM) == []
    assert bench.run(60).raised(WARNING, ALARM) == [('drum', 'release_ending')]
    bench.guard.reload(vehicle(WITHOUT_DRUM))
    assert bench.run(2).guard.sounding
    assert placed(bench, None, 60).raised(ALARM) == [('drum', 'overdue')]
    bench.guard.reload(vehicle())
    bench.act('acknowledge')
    assert placed(bench, DetectionFlag.INSIDE).guard.level is Level.NORMAL


def test_a_package_that_is_back_is_guarded_again_with_no_warning():
    bench = Bench().armed()
    bench.act('disarm', duration_s=30)
    placed(placed(bench, DetectionFlag.OUTSIDE, 10), DetectionFlag.INSIDE, 21)
    assert bench.raised(WARNING, ALARM) == []
    assert bench.guard.level is Level.NORMAL


@pytest.mark.parametrize(('doubt_s', 'alarms'), [(8, []), (11, [('drum', 'overdue')])])
def test_a_doubtful_package_has_a_few_seconds_after_its_release(doubt_s, alarms):
    bench = Bench().armed()
    bench.act('disarm', 'drum', duration_s=30)
    placed(placed(bench, DetectionFlag.DOUBTFUL, 30 + doubt_s), DetectionFlag.INSIDE)
    assert bench.raised(ALARM) == alarms


def test_a_package_that_was_never_guarded_is_waiting_after_a_release():
    bench = Bench()
    bench.act('disarm', duration_s=10)
    bench = placed(bench.restarted(off_s=1), DetectionFlag.OUTSIDE, 30)
    assert (bench['drum'].custody, bench.raised(ALARM)) == (Custody.WAITING, [])


def test_one_removal_covers_several_packages():
    bench = Bench().armed()
    assert bench.act('authorize_removal', 'drum', 'crate').message == (
        'drum, crate released for 5 min'
    )
    assert bench.guard.why_not_secure == ['released']


def test_a_package_that_is_signed_off_and_left_aboard_is_guarded_again():
    bench = Bench().armed()
    bench.act('disarm', 'drum', delivered=True)
    assert bench.run(5).guard.why_not_secure == ['signed_off']
    assert 'signed off, but has not left' in arm(bench).not_ready[0]
    assert bench.run(900).raised(WARNING, ALARM) == [('drum', 'release_ending')]
    assert 'delivered' not in bench.kinds()
    assert placed(bench, DetectionFlag.OUTSIDE).raised(ALARM) == [('drum', 'outside')]


def test_a_package_is_delivered_when_it_is_seen_to_leave():
    bench = delivered()
    assert bench.kinds() == ['signed_off', 'delivered']
    assert placed(placed(bench, None, 1000).restarted(), None).guard.level is Level.NORMAL


def test_a_sign_off_that_ran_out_while_the_power_was_off_is_no_delivery():
    bench = Bench().armed()
    bench.act('disarm', 'drum', delivered=True)
    assert placed(bench.restarted(off_s=1000), DetectionFlag.OUTSIDE).raised(ALARM) == [
        ('drum', 'overdue')
    ]


def test_a_delivery_while_the_link_was_down_is_seen_in_the_backlog():
    bench = Bench().armed()
    bench.act('disarm', 'drum', delivered=True)
    placed(bench, None, 6)
    late = [
        EstimatedRound('a', bench.steady_s - age, DetectionFlag.OUTSIDE, backlog=True)
        for age in (4, 3, 2)
    ]
    assert bench.run(0.2, late)['drum'].custody is Custody.DELIVERED


def test_signing_off_all_leaves_out_a_package_in_alarm():
    bench = placed(Bench().armed(), DetectionFlag.OUTSIDE)
    assert 'only by name: drum' in bench.act('disarm', delivered=True).message
    assert (bench['drum'].custody, bench['crate'].custody) == (Custody.GUARDED, Custody.SIGNED_OFF)


def test_a_delivered_package_that_travels_again_is_guarded():
    bench = placed(delivered(), DetectionFlag.INSIDE | DetectionFlag.HANDLED)
    assert bench.guard.why_not_secure == ['waiting']
    assert placed(bench, DetectionFlag.INSIDE, 3).kinds()[-2:] == ['listed', 'armed']
    assert placed(bench, DetectionFlag.OUTSIDE).raised(ALARM) == [('drum', 'outside')]


def test_a_tag_that_was_kept_aboard_is_recorded_and_changes_the_delivery_no_more():
    bench = Bench().armed()
    bench.act('disarm', 'drum', delivered=True, tag_removed=True)
    assert bench.kinds() == ['tag_removed', 'delivered']
    last_inside = bench['drum'].last_inside
    bench = bench.restarted().run(30)
    assert (bench.guard.level, bench['drum'].last_inside) == (Level.NORMAL, last_inside)
    assert arm(bench).message == '1 package guarded. Delivered, and so not guarded: drum'


def test_arming_fails_while_the_manifest_lists_a_delivery_of_an_earlier_trip():
    bench = Bench().armed()
    bench.act('disarm', 'drum', delivered=True, tag_removed=True)
    bench = bench.restarted(off_s=16 * 3600).run(3)
    assert 'earlier trip' in arm(bench).not_ready[0]
    assert arm(bench, 'drum').success
    assert placed(bench, DetectionFlag.OUTSIDE).raised(ALARM) == [('drum', 'outside')]


def test_a_delivery_stands_when_its_tag_goes_on_another_package():
    bench = delivered()
    last_inside = bench['drum'].last_inside
    bench.guard.reload(vehicle('{pickup: {tag: a}, crate: {tag: b}}'))
    assert placed(bench, DetectionFlag.INSIDE, 5).guard.level is Level.NORMAL
    assert (bench['drum'].custody, bench['drum'].last_inside) == (Custody.DELIVERED, last_inside)
    assert 'unlisted' not in bench.kinds()


def test_deliveries_that_left_the_manifest_are_not_kept_without_bound(monkeypatch):
    monkeypatch.setattr('movement_detector.custody.manifest.MAX_UNLISTED_DELIVERIES', 20)
    bench = Bench(truck=vehicle('{}'))
    for number in range(25):
        bench.guard.reload(vehicle(f'{{p{number}: {{tag: a}}}}'))
        bench.act('disarm', f'p{number}', delivered=True, tag_removed=True)
    assert len(bench.guard.manifest.packages) == 21


@pytest.mark.parametrize(
    ('tags', 'shipment'), [(DRUM_ON_SPARE, 'one'), (DRUM_ON_SPARE, 'two'), (WITHOUT_DRUM, 'one')]
)
def test_a_difference_from_the_manifest_is_not_secure_and_fails_arming(tags, shipment):
    bench = Bench().armed()
    bench.guard.reload(vehicle(tags, shipment))
    assert bench.run(1).guard.why_not_secure == ['manifest_mismatch']
    assert not arm(bench).success
    assert not arm(bench, 'crate').success
    bench.guard.reload(vehicle(shipment=shipment))
    assert bench.guard.level is Level.NORMAL


def test_a_package_whose_tag_was_corrected_alarms_on_either_tag():
    bench = Bench().armed()
    bench.guard.reload(vehicle(DRUM_ON_SPARE))
    assert placed(bench, DetectionFlag.OUTSIDE, tag='spare').raised(ALARM) == []  # not loaded yet
    placed(placed(bench, DetectionFlag.INSIDE, tag='spare'), DetectionFlag.OUTSIDE, tag='spare')
    assert bench.raised(ALARM) == [('drum', 'outside:spare')]
    bench.guard.reload(vehicle())
    bench.act('acknowledge')
    assert bench.guard.level is Level.NORMAL


def test_a_tag_that_is_in_custody_guards_no_second_package():
    bench = Bench().armed()
    bench.guard.reload(vehicle('{gauge: {tag: a}, crate: {tag: b}}'))
    assert bench.run(5)['gauge'].custody is Custody.WAITING
    assert bench.act('arm', force=True).message == 'gauge cannot be armed: its tag is on drum'
    bench.act('disarm', 'drum', delivered=True, tag_removed=True)
    assert bench.run(3).guard.level is Level.NORMAL


def test_replacing_a_flat_tag_is_one_act():
    bench = placed(Bench().armed(), None, 11)
    assert 'silent' in bench.act('replace_tag', 'drum', tag='spare').message
    placed(bench, DetectionFlag.INSIDE, tag='spare').guard.reload(vehicle(DRUM_ON_SPARE))
    assert bench.act('replace_tag', 'drum').message == 'drum now has tag spare'
    (event,) = [event for event in bench.events if event.kind == 'tag_replaced']
    assert (event.tag, event.operator_name, event.detail) == ('spare', 'driver', 'in place of a')
    assert bench.run(1).guard.level is Level.NORMAL
    assert placed(bench, DetectionFlag.OUTSIDE, tag='spare').guard.sounding


def test_two_tags_that_were_mixed_up_are_put_right_together():
    bench = Bench().armed()
    assert 'gives tag b to crate' in bench.act('replace_tag', 'drum', tag='b').message
    bench.guard.reload(vehicle('{drum: {tag: b}, crate: {tag: a}}'))
    assert bench.act('replace_tag', 'drum').success
    assert bench.run(1).guard.level is Level.NORMAL
    assert placed(bench, DetectionFlag.OUTSIDE).raised(ALARM) == [('crate', 'outside')]


def test_a_missing_package_stays_through_edits_and_restarts_until_it_is_recovered():
    bench = placed(Bench().armed(), DetectionFlag.OUTSIDE)
    assert bench.act('declare_missing', 'drum', reason='police called').success
    assert (bench.guard.sounding, bench.guard.why_not_secure) == (False, ['missing'])
    assert not arm(bench).success
    assert 'Recover it first' in bench.act('disarm', 'drum', delivered=True).message
    bench.guard.reload(vehicle(WITHOUT_DRUM, 'two'))
    bench = bench.restarted().run(5)
    assert (bench['drum'].custody, bench.raised(FAULT)) == (Custody.MISSING, [('drum', 'missing')])
    assert arm(bench).success
    bench.act('recover', 'drum')
    assert bench['drum'].custody is Custody.GUARDED


@pytest.mark.parametrize('restart', [False, True])
def test_each_removal_is_its_own_event(restart):
    bench = placed(placed(Bench().armed(), DetectionFlag.OUTSIDE), DetectionFlag.INSIDE, 60)
    bench = bench.restarted() if restart else bench
    bench.events.clear()
    assert placed(bench, DetectionFlag.OUTSIDE, 5).raised(ALARM) == [('drum', 'outside')]
    assert bench['drum'].conditions.of(ALARM)[0].raised.stamp > EPOCH + 60


@pytest.mark.parametrize(('outside_s', 'causes'), [(5, []), (11, [('drum', 'outside')])])
def test_unwrapping_is_no_removal_but_carrying_off_is(outside_s, causes):
    bench = placed(Bench().armed(), DetectionFlag.SHIELDED, 20)
    placed(bench, DetectionFlag.OUTSIDE, 20).act('acknowledge')
    placed(bench.run(outside_s), DetectionFlag.INSIDE)
    assert bench.raised(ALARM) == [('drum', 'shielded'), *causes]


def test_rounds_that_say_nothing_are_not_secure():
    bench = placed(Bench().armed(), DetectionFlag(0), 1.8)
    assert bench.events == []
    assert bench.run(600).raised(WARNING) == [('drum', 'doubtful')]
    assert bench.guard.level is WARNING


@pytest.mark.parametrize('stamp', [25.0, EPOCH - 3600])
def test_a_clock_that_is_behind_at_a_start_ends_every_release(stamp):
    bench = Bench().armed()
    bench.act('disarm')
    after = Bench(bench.guard.save(), stamp).run(1)
    assert after.raised(FAULT) == [('', 'clock_wrong')]
    assert placed(after, DetectionFlag.OUTSIDE).raised(ALARM) == [('drum', 'outside')]
    after.stamp = EPOCH + 100
    assert after.run(1).guard.conditions.of(FAULT) == []


def test_a_clock_that_is_put_right_after_a_start_ends_a_release_that_is_over():
    bench = Bench().armed()
    bench.act('disarm')
    after = bench.restarted(off_s=0).run(5)  # as when the clock resumes from a file
    assert after['drum'].custody is Custody.RELEASED
    after.stamp += 3600
    assert after.run(1)['drum'].custody is Custody.GUARDED


def test_a_clock_that_stands_still_is_a_fault():
    bench = Bench().armed()
    for _ in range(30):
        bench.stamp = EPOCH
        bench.run(0.2)
    (fault,) = bench.guard.conditions.of(FAULT)
    assert 'use_sim_time' in fault.raised.detail


def test_an_outage_that_outlasts_a_release_is_an_alarm():
    bench = Bench().armed()
    bench.act('disarm', duration_s=60)
    bench.guard.on_input_timeout(59)
    assert not bench.guard.sounding
    bench.guard.on_input_timeout(61)
    assert bench.guard.sounding


@pytest.mark.parametrize(
    ('custody', 'flags', 'later'),
    [
        ('released', DetectionFlag.OUTSIDE, ALARM),
        ('delivered', DetectionFlag.OUTSIDE, Level.UNKNOWN),
        ('delivered', DetectionFlag.INSIDE, Level.NORMAL),
        ('waiting', DetectionFlag.OUTSIDE, Level.UNKNOWN),
    ],
)
def test_a_saved_state_of_version_1_has_a_safe_meaning(custody, flags, later):
    drum = {'tag': 'a', 'shipment': 'one', 'custody': custody, 'release_s': 5.0}
    drum |= {'return_s': None, 'last_inside': None}
    saved = SavedState.from_dict({'stamp': EPOCH, 'packages': {'drum': drum}, 'alarms': []})
    assert placed(Bench(saved), flags, 10)['drum'].level is later


def test_a_release_that_ended_in_a_journal_of_version_1_keeps_its_package_in_custody():
    saved = SavedState()
    for kind in ('listed', 'armed', 'released', 'release_ended'):
        saved.apply(Event(kind, stamp=EPOCH, shipment='one', package='drum', tag='a'))
    assert placed(Bench(saved), DetectionFlag.OUTSIDE).guard.sounding


def test_a_detector_whose_own_clock_never_started_is_a_fault():
    bench = Bench().armed()
    bench.guard.check_own_clock(0.0)
    assert bench.run(1).raised(FAULT) == [('', 'clock_wrong:detector')]


def test_each_self_test_of_the_siren_is_journalled_once():
    bench = Bench().armed()
    for result in ('', 'passed at 08:00', 'passed at 08:00', 'passed at 09:00'):
        bench.guard.on_self_test('siren', result)
    assert bench.run(1).kinds() == ['siren_tested'] * 2


@pytest.mark.parametrize('run_s', [1, 100])
def test_doubt_is_timed_from_the_last_round_inside_however_a_file_is_cut_into_runs(run_s):
    changes = PendingChanges()
    package = PackageGuard('drum', 'a', DetectorSettings(arm_after_s=15), changes, 0.0)
    for start in range(0, 100, run_s):
        package.on_rounds(start, start + run_s, DetectionFlag.INSIDE.value, 0)
    package.on_rounds(100.2, 103.0, 0, 0)
    assert [(e.cause, e.steady_s) for e in changes.events if e.level] == [('doubtful', 102)]
