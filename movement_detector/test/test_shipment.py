"""A shipment's acts, and edits of the vehicle file beside them."""

from dataclasses import replace

import pytest
from guard_bench import Bench, vehicle

from movement_detector.inference.flags import DetectionFlag
from movement_detector.persistence.shipment_copy import copy_path, encode_copy
from movement_detector.persistence.store import Store
from rssi_common.causes import Custody, Level
from rssi_common.shipment import Package, Shipment
from rssi_common.storage import write_atomic
from rssi_common.vehicle import parse_vehicle

INSIDE, OUTSIDE = DetectionFlag.INSIDE, DetectionFlag.OUTSIDE
DRUM, CRATE = Package('drum', 'a', stop='North'), Package('crate', 'b', stop='South')


def load(bench, *packages, name='day', kind='load_shipment'):
    return bench.act(kind, shipment=Shipment(name, packages=packages))


@pytest.fixture
def bench():
    bench = Bench(truck=vehicle('{}', ''))
    assert load(bench, DRUM, CRATE).success
    return bench.armed()


def test_the_wrong_package_leaving_is_an_alarm_and_the_right_one_staying_a_warning(bench):
    bench.act('begin_stop', duration_s=10)
    bench.flags['b'] = OUTSIDE
    assert bench.run(1).raised(Level.ALARM) == [('crate', 'outside')]
    assert 'is for stop South' in bench.act('hand_over', 'crate', receiver='Porter').message
    assert bench.run(10).raised(Level.WARNING) == [('drum', 'left_aboard')]
    assert bench.restarted().run(1)['drum'].level is Level.WARNING


def test_a_package_that_leaves_at_its_stop_and_is_not_handed_over_is_an_alarm(bench):
    bench.act('begin_stop', duration_s=10)
    bench.flags['a'] = OUTSIDE
    assert 'drum is not inside' in bench.run(1).act('end_stop').message
    assert bench.run(10).raised(Level.ALARM) == [('drum', 'overdue')]
    assert not bench.act('hand_over', receiver='Porter').success


def test_a_hand_over_that_did_not_happen_leaves_no_receiver(bench):
    bench.act('hand_over', 'drum', receiver='Porter')
    assert bench.act('end_stop', reason='refused').success
    drum = bench.run(1)['drum']
    assert (drum.custody, drum.receiver, bench.guard.level) == (Custody.GUARDED, '', Level.NORMAL)


def test_closing_and_loading_keep_a_package_guarded(bench):
    first = bench.guard.manifest.shipment.id
    assert bench.act('close_shipment').not_ready
    assert bench.act('close_shipment', force=True).success
    assert 'still listed: drum, crate' in load(bench, Package('box', 'spare')).message
    assert bench.guard.manifest.shipment.id != first
    bench.flags['a'] = OUTSIDE
    assert bench.run(1).raised(Level.ALARM) == [('drum', 'outside')]


@pytest.mark.parametrize(
    ('packages', 'cause'),
    [
        ([Package('box', 'A')], 'box cannot have tag a, which is on drum'),
        ([Package('drum', 'spare')], 'guarded by tag a'),
        ([Package('box', 'spar')], 'Did you mean "spare"'),
        ([Package('box'), Package('box')], 'listed twice'),
        ([Package('x' * 101)], '1 to 100 characters'),
        ([Package('box', other={'Note': 'two\nlines'})], 'one line'),
        ([Package('box', activity_bq=float('nan'))], 'activity'),
        ([Package(f'{n}') for n in range(999)], 'at most 1000 packages'),
    ],
)
def test_a_bad_consignment_changes_nothing(bench, packages, cause):
    assert cause in load(bench, *packages).message
    assert not bench.events


def test_a_new_package_with_the_name_of_a_missing_one_is_another_package(bench):
    bench.act('declare_missing', 'drum')
    assert 'under way' in load(bench, name='next').message
    bench.act('close_shipment', force=True)
    assert 'Renamed' in load(bench, Package('drum', 'spare')).message
    assert (bench['drum'].custody, bench['drum (2)'].tag) == (Custody.MISSING, 'spare')


def test_a_package_without_a_tag_is_secure_only_once_someone_says_so(bench):
    load(bench, Package('box'), kind='pick_up')
    assert bench.guard.why_not_secure == ['waiting']
    assert any('box: it has no tag' in each for each in bench.act('arm').not_ready)
    bench.act('pair_tag', 'box', untagged=True)
    assert (bench['box'].custody, bench.guard.level) == (Custody.UNTAGGED, Level.NORMAL)
    bench.act('hand_over', 'box', receiver='Porter')
    bench.act('arm', 'box', force=True)
    assert (bench['box'].custody, bench['box'].receiver) == (Custody.UNTAGGED, '')


def test_mixed_up_tags_are_exchanged_and_a_silent_one_is_refused(bench):
    assert 'silent' in bench.act('pair_tag', 'drum', tag='spare').message
    assert 'silent' in load(bench, Package('box', 'spare'), kind='pick_up').message
    assert bench.act('pair_tag', 'drum', tag='b').success
    assert (bench['crate'].tag, bench.run(1).guard.level) == ('a', Level.NORMAL)


def test_only_a_package_that_is_inside_is_taken_off_the_list(bench):
    bench.flags['b'] = OUTSIDE
    assert not bench.run(1).act('unlist', 'crate', reason='typo').success
    assert not bench.act('unlist', 'drum').success
    assert bench.act('unlist', 'drum', reason='typo').success
    assert (bench.events[-1].kind, bench.events[-1].operator_name) == ('unlisted', 'driver')


def test_an_alarm_that_has_cleared_can_be_declared_false_and_that_be_withdrawn(bench):
    for bench.flags['a'] in OUTSIDE, INSIDE:
        bench.run(1).act('acknowledge')
    assert bench.act('declare_false_alarm').success
    assert bench.act('declare_false_alarm', undo=True).success
    assert bench.kinds()[-2:] == ['false_alarm', 'false_alarm_withdrawn']
    assert not bench.act('declare_false_alarm', 'crate').success


def test_a_loaded_shipment_outlasts_restarts_and_takes_only_the_file_s_edits(bench):
    again = bench.restarted().run(3)
    assert again.guard.manifest.described == bench.guard.manifest.described
    again.guard.reload(vehicle('{box: {tag: spare}}', ''))
    assert list(again.guard.manifest.entries) == ['drum', 'crate', 'box']
    assert again.guard.manifest.shipment.id == bench.guard.manifest.shipment.id


def test_a_closed_shipment_is_not_listed_again_from_the_file_but_a_reused_name_is_new():
    bench = Bench().armed()
    first = bench.guard.manifest.shipment.id
    bench.act('hand_over', 'drum', 'crate', receiver='Porter', tag_removed=True)
    bench.act('close_shipment')
    bench = bench.restarted().run(3)
    assert not bench.guard.guarded
    bench.guard.reload(replace(vehicle(), shipment_entered='today'))
    assert len(bench.run(3).guard.guarded) == 2
    assert bench.guard.manifest.shipment.id != first


def test_a_package_whose_tag_was_kept_is_guarded_when_it_travels_again():
    bench = Bench().armed()
    bench.act('disarm', 'drum', 'crate', delivered=True, tag_removed=True)
    assert not bench.restarted().run(5).guard.guarded
    next_day = bench.restarted(off_s=16 * 3600)
    tags, next_day.flags = next_day.flags, {}
    next_day.run(1).flags = tags
    assert len(next_day.run(3).guard.guarded) == 2


def test_a_loaded_shipment_is_guarded_even_if_the_data_folder_s_files_are_damaged(bench, tmp_path):
    truck = parse_vehicle(tmp_path / 'vehicle.yaml', bench.guard.vehicle.content)
    write_atomic(copy_path(truck), encode_copy(bench.guard.manifest))
    for name in 'journal.jsonl', 'state.json', 'state.reserve':
        write_atomic(truck.data_path / name, b'damaged\n')
    store = Store(truck.data_path, truck)
    store.close()
    again = Bench(store.saved, truck=truck)
    assert len(again.guard.guarded) == 2
    assert again.guard.manifest.described == bench.guard.manifest.described
