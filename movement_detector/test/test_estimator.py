"""The shipped model, on simulated packages that it has never seen."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from movement_detector.inference.estimator import Estimates, Estimator
from movement_detector.inference.flags import DetectionFlag
from movement_detector.inference.temporal import INSIDE, OUTPUTS, OUTSIDE
from movement_detector.model import load_model
from rssi_filter.gaussian import SlidingFilter
from rssi_sim import DEMO_MODEL
from rssi_sim.truck import SILL_ANCHOR
from rssi_sim.world import World

MODEL = load_model(DEMO_MODEL)
TAGS = 10
AWAY = DetectionFlag.OUTSIDE | DetectionFlag.SHIELDED
GROUND, TAIL_LIFT = (-1.2, 0.2, 0.2), (-0.5, 0.2, 0.9)


class Follower:
    """The filter and the estimator, as the nodes chain them."""

    def __init__(self):
        self.filter = SlidingFilter(len(MODEL.anchors), MODEL.window, MODEL.sigmas)
        self.estimator = Estimator(MODEL)

    def step(self, time_s, rssi, streams=None):
        streams = np.arange(len(rssi)) if streams is None else np.array(streams)
        rssi = np.asarray(rssi, np.float32)
        time_s = np.broadcast_to(time_s, rssi.shape[:2])
        return self.estimator.step(streams, time_s, rssi, self.filter.step(streams, rssi))


class Yard(World):
    """A truck whose tags report every `stride` rounds."""

    def __init__(self, seed=7, stride=1):
        super().__init__(tags=TAGS, seed=seed)
        self.follower, self.stride = Follower(), stride

    def record(self, seconds):
        rounds = [(self.time_s, self.step()) for _ in range(round(5 * seconds))][:: self.stride]
        time_s, rssi = zip(*rounds, strict=True)
        return np.array(time_s), np.stack(rssi, axis=1)

    def watch(self, seconds):
        return self.follower.step(*self.record(seconds))

    def each(self, action, *arguments):
        return [action(tag, *arguments) for tag in range(TAGS)]

    def carry_all(self, place):
        """Open up, carry every package there, and return the estimates of the next 8 s."""
        self.watch(30)
        self.open_doors()
        self.watch(20)
        self.watch(max(self.each(self.carry, place)))
        return self.watch(8)


def showing(estimates, signs):
    return estimates.signs & signs.value != 0


@pytest.mark.parametrize('stride', [1, 5, 12])
def test_packages_on_the_road_are_inside_from_the_start_and_nothing_else(stride):
    yard = Yard(stride=stride)
    yard.driving = True
    estimates = yard.watch(300)
    assert (estimates.signs[:, 5 // stride + 1 :] == DetectionFlag.INSIDE).all()
    assert (estimates.region[:, 5:] == MODEL.interior).all()
    assert not estimates.lost_anchors.any()
    np.testing.assert_allclose(estimates.probabilities.sum(axis=-1), 1, atol=1e-5)


def test_a_package_left_outside_stays_so_until_it_is_put_back():
    yard = Yard()
    assert showing(yard.carry_all(GROUND), DetectionFlag.OUTSIDE)[:, -1].all()
    later = yard.watch(400)
    assert showing(later, DetectionFlag.OUTSIDE).all()
    assert not showing(later, DetectionFlag.INSIDE).any()
    assert (later.region == MODEL.regions.index('rear')).mean() > 0.95
    yard.each(yard.put_back)
    assert not showing(yard.watch(12), AWAY)[:, -1].any()
    assert showing(yard.watch(20), DetectionFlag.INSIDE)[:, -1].all()


@pytest.mark.parametrize(('stride', 'seconds'), [(1, 6), (5, 12), (12, 24)])
def test_a_package_that_is_carried_off_alarms_at_any_pace(stride, seconds):
    yard = Yard(stride=stride)
    yard.each(yard.place, (1, 0, 1))
    yard.watch(60)
    yard.each(yard.steal)
    assert showing(yard.watch(2 + seconds), AWAY).any(axis=1).all()


@pytest.mark.parametrize('place', [GROUND, (-4, 0, 1), (1.5, 2, 1), (4, 0, 0.5)])
def test_a_package_that_starts_outside_is_never_inside_and_alarms(place):
    yard = Yard()
    yard.open_doors()
    yard.each(yard.place, place)
    estimates = yard.watch(15)
    assert showing(estimates, AWAY)[:, -1].all()
    assert not showing(estimates, DetectionFlag.INSIDE)[:, 10:].any()


def seconds_to_alarm(yard, speed, seconds):
    """Move every package out from 0.4 m before the sill. Return the delays from the sill."""
    for tag in range(TAGS):
        yard.carry(tag, (-30, 0, 1.5), speed)
    away = showing(yard.watch(0.4 / speed + seconds), AWAY)
    return np.where(away.any(axis=1), away.argmax(axis=1) / 5 - 0.4 / speed, np.inf)


def test_a_package_that_is_inched_out_at_chest_height_alarms():
    yard = Yard()
    yard.each(yard.place, (0.4, 0, 1.5))
    yard.open_doors()
    yard.watch(60)
    delays_s = seconds_to_alarm(yard, 0.03, 25)
    assert 0 < np.median(delays_s) < 8
    assert delays_s.max() < 25


def test_a_package_that_was_just_outside_alarms_within_seconds_each_time():
    yard = Yard()
    yard.open_doors()
    yard.each(yard.place, (-5, 0, 1))
    yard.watch(60)
    delays_s = []
    for _ in range(6):
        yard.watch(max(yard.each(yard.carry, (0.4, 0, 1.5))))
        assert not showing(yard.watch(20), AWAY)[:, -1].any()
        delays_s.append(seconds_to_alarm(yard, 1, 8))
    assert np.median(delays_s) < 3
    assert np.quantile(delays_s, 0.95) < 4
    assert np.max(delays_s) < 6


def test_long_odds_from_before_loading_do_not_count_as_lingering_doubt():
    """The network is scripted: two minutes outside, ten seconds inside, and then some doubt."""

    def doubt_for(seconds):
        gone = np.repeat(np.array([10, -6, 2], np.float32), [600, 50, 5 * seconds])
        logits = np.full((OUTPUTS, 1, len(gone)), -20, np.float32)
        logits[INSIDE], logits[OUTSIDE] = 0, gone
        thresholds = replace(MODEL.temporal.thresholds, alarm=5)
        temporal = replace(MODEL.temporal, network=lambda _: logits, thresholds=thresholds)
        follower, rssi = Follower(), np.tile(MODEL.temporal.statistics.centre, (1, len(gone), 1))
        follower.estimator = Estimator(replace(MODEL, temporal=temporal))
        return showing(follower.step(0.2 * np.arange(len(gone)), rssi), AWAY)[0, -1]

    assert not doubt_for(10)
    assert doubt_for(30)


def test_restacking_is_handling_and_no_removal():
    yard = Yard()
    yard.watch(30)
    yard.open_doors()
    yard.watch(20)
    yard.each(yard.carry, (2.7, 0, 1))
    yard.watch(4)
    yard.each(yard.carry, (0.6, 0, 1.5))
    estimates = yard.watch(90)
    assert showing(estimates, DetectionFlag.HANDLED).any(axis=1).mean() >= 0.5
    assert not showing(estimates, AWAY).any()
    assert (estimates.signs[:, -1] == DetectionFlag.INSIDE).all()


def test_a_bag_is_shielding_until_it_comes_off():
    yard = Yard()
    time_s, rssi = yard.record(60)
    rssi -= 28 * np.interp(time_s, [30, 32, 45, 47], [0, 1, 1, 0])[:, None]
    rssi[rssi < -93] = np.nan
    estimates = yard.follower.step(time_s, rssi)
    bagged = (time_s > 33) & (time_s < 45)
    assert showing(estimates, DetectionFlag.SHIELDED)[:, bagged].all()
    assert (estimates.region[:, bagged] == -1).all()
    assert (estimates.signs[:, -1] & (AWAY | DetectionFlag.INSIDE) == DetectionFlag.INSIDE).all()


def test_an_hour_of_slow_change_cannot_walk_a_package_out():
    yard = Yard()
    yard.open_doors()
    yard.watch(5)
    inside = yard.record(60)[1]
    yard.each(yard.place, GROUND)
    outside = yard.record(60)[1]
    share = np.linspace(0, 1, 60 * inside.shape[1])[:, None]
    shift = np.nanmean(outside, axis=1) - np.nanmean(np.fmax(inside, -95), axis=1)
    rssi = np.tile(outside, (1, 60, 1)) - (1 - share) * shift[:, None]
    estimates = yard.follower.step(200 + 0.2 * np.arange(len(share)), rssi)
    assert showing(estimates, AWAY)[:, -1].all()


@pytest.mark.parametrize('stride', [1, 12])
def test_a_dead_anchor_is_named_within_ten_seconds_and_guarding_goes_on(stride):
    yard = Yard(stride=stride)
    yard.watch(240)
    yard.kill_anchor(2)
    assert (yard.watch(9.6).lost_anchors[:, -1] == 1 << 2).mean() >= (1 if stride == 1 else 0.7)
    estimates = yard.watch(60)
    assert (estimates.signs == DetectionFlag.INSIDE).all()
    assert (estimates.lost_anchors[:, -1] == 1 << 2).all()
    assert showing(yard.carry_all((-6, 0, 1)), AWAY)[:, -1].all()
    yard.revive_anchor(2)
    assert not (yard.watch(10).lost_anchors[:, -1] & 1 << 2).any()


def test_a_weak_anchor_is_lost_in_calm_but_not_while_a_crew_shadows_the_others_too():
    rng, seconds = np.random.default_rng(0), 0.2 * np.arange(400)
    calm = MODEL.temporal.statistics.centre + rng.normal(0, 2, (TAGS, 400, 9)).round()
    calm[..., SILL_ANCHOR] += -84 - MODEL.temporal.statistics.centre[SILL_ANCHOR]
    calm[:, seconds > 60, SILL_ANCHOR] = np.nan
    busy = calm - 10 * np.outer((seconds > 59) & (seconds < 64), np.arange(9) < 2)
    lost = Follower().step(seconds, calm).lost_anchors >> SILL_ANCHOR
    assert lost[:, seconds > 70].all()
    assert not (Follower().step(seconds, busy).lost_anchors >> SILL_ANCHOR).any()


def test_an_anchor_that_was_dead_from_the_start_is_named():
    yard = Yard()
    yard.kill_anchor(0)
    assert (yard.watch(8).lost_anchors[:, -1] == 1).all()


def test_neither_a_gap_nor_a_blinded_anchor_takes_back_a_removal():
    yard = Yard()
    yard.carry_all(TAIL_LIFT)
    yard.watch(20)
    yard.kill_anchor(SILL_ANCHOR)
    yard.record(9)
    assert showing(yard.watch(300), DetectionFlag.OUTSIDE).all()


@pytest.mark.parametrize(
    'dbm',
    [[-20] * 9, [-57] * 9, [-30, -90] * 4 + [-30], [-57] + [np.nan] * 8, [np.nan] * 8 + [-82]],
)
def test_what_was_never_surveyed_is_not_inside(dbm):
    rssi = np.array(dbm) + np.random.default_rng(0).normal(0, 2, (TAGS, 200, 9)).round()
    estimates = Follower().step(0.2 * np.arange(200), rssi)
    assert not showing(estimates, DetectionFlag.INSIDE)[:, 5:].any()
    assert showing(estimates, AWAY | DetectionFlag.UNKNOWN)[:, 5:].all()
    assert (estimates.region[:, 5:] != MODEL.interior).all()


@pytest.fixture(scope='module')
def eventful():
    yard = Yard()
    first = yard.record(20)
    yard.kill_anchor(1)
    yard.steal(0), yard.bag(1), yard.restack(2)
    second = yard.record(20)
    time_s, rssi = np.r_[first[0], second[0]], np.concatenate([first[1], second[1]], axis=1)[:4]
    return time_s, rssi, Follower().step(time_s, rssi)


@settings(max_examples=15)
@given(cuts=st.sets(st.integers(1, 199), max_size=30))
def test_blocks_streams_and_their_past_use_make_no_difference(eventful, cuts):
    time_s, rssi, whole = eventful
    follower, streams = Follower(), np.array([9, 0, 4, 2])
    follower.step(time_s, rssi[::-1], streams)
    follower.filter.reset(streams)
    follower.estimator.reset(streams)
    blocks = pairwise([0, *sorted(cuts), len(time_s)])
    parts = [follower.step(time_s[a:b], rssi[:, a:b], streams) for a, b in blocks]
    joined = Estimates(*(np.concatenate(part, axis=1) for part in zip(*parts, strict=True)))
    np.testing.assert_array_equal(joined.signs, whole.signs)
    np.testing.assert_array_equal(joined.lost_anchors, whole.lost_anchors)
    np.testing.assert_allclose(joined.probabilities, whole.probabilities, atol=1e-3)


@pytest.mark.filterwarnings('error')
@given(
    arrays(np.float32, (2, 40, 9), elements=st.one_of(st.integers(-127, 0), st.just(np.nan))),
    arrays(float, 40, elements=st.sampled_from([0, 1e-6, 0.2, 9, 1e6])),
)
def test_any_readings_give_probabilities_and_signs_that_agree(rssi, gaps_s):
    estimates = Follower().step(gaps_s.cumsum(), rssi)
    np.testing.assert_allclose(estimates.probabilities.sum(axis=-1), 1, atol=1e-4)
    inside = showing(estimates, DetectionFlag.INSIDE)
    assert not (
        inside & showing(estimates, AWAY | DetectionFlag.UNKNOWN | DetectionFlag.DOUBTFUL)
    ).any()
    assert not (showing(estimates, AWAY) & (estimates.region == MODEL.interior)).any()
