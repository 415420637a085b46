import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rssi_sim import kinds
from rssi_sim.generate import SURVEYED, play
from rssi_sim.world import ROUND_S, World


def run(world, seconds):
    return np.array([world.step() for _ in range(round(seconds / ROUND_S))])


def heard(rounds):
    return np.isfinite(rounds).mean(axis=0)


def test_a_seed_fixes_the_readings():
    first, again, other = (run(World('B', 3, 6, seed), 2) for seed in (1, 1, 2))
    assert first.shape == (10, 3, 6)
    assert first.dtype == np.float32
    assert np.array_equal(first, again, equal_nan=True)
    assert not np.array_equal(first, other, equal_nan=True)


@pytest.mark.parametrize('kind', [kinds.parked, kinds.driving])
def test_the_signal_is_like_that_of_the_episodes(kind):
    world, rng = World(tags=100), np.random.default_rng(0)
    world.driving = kind is kinds.driving
    live = run(world, 40)
    recorded = np.stack(
        [play(kind, rng, world.truck, 9).readings.rssi[:200] for _ in range(100)], 1
    )
    assert np.nanmean(live, (0, 1)) == pytest.approx(np.nanmean(recorded, (0, 1)), abs=2)
    spreads = [np.nanstd(rssi[..., :6], axis=0).mean() for rssi in (live, recorded)]
    assert spreads[0] == pytest.approx(spreads[1], rel=0.07)


def test_a_stolen_package_leaves_by_open_doors_falls_silent_and_can_be_put_back():
    world = World(tags=2)
    home = world.positions
    world.steal(0, speed=5)
    run(world, 45)
    assert world.doors_open
    assert (world.region(0), world.region(1)) == ('rear', 'interior')
    assert heard(run(world, 4))[0].max() < 0.2
    world.put_back(0)
    run(world, 7)
    assert world.positions == pytest.approx(home)
    assert heard(run(world, 4))[0, :6].min() > 0.7


def test_a_bag_weakens_only_its_own_tag():
    world = World(tags=2)
    before = np.nanmean(run(world, 10)[..., :6], (0, 2))
    world.bag(1)
    run(world, 2)
    after = np.nan_to_num(run(world, 10)[..., :6], nan=-100).mean((0, 2))
    assert world.bagged(1)
    assert before[1] - after[1] > 20
    assert before[0] - after[0] < 8


def test_restacking_stays_in_the_box():
    world = World(tags=1)
    before = world.positions
    world.restack(0)
    while world.moving(0):
        world.step()
        assert world.region(0) == 'interior'
    assert not np.allclose(world.positions, before)


def test_a_dead_anchor_is_unheard_until_revived():
    world = World()
    world.kill_anchor(2)
    assert heard(run(world, 4))[:, 2].max() == 0
    world.revive_anchor(2)
    assert heard(run(world, 4))[:, 2].min() > 0.7


@settings(max_examples=20, deadline=None)
@given(st.sampled_from(SURVEYED), st.sampled_from(SURVEYED), st.integers(0, 1000))
def test_a_carried_tag_keeps_its_speed_and_passes_no_wall(start, end, seed):
    world, rng = World('B', tags=1), np.random.default_rng(seed)
    world.place(0, world.truck.survey_spot(rng, start))
    target = world.truck.survey_spot(rng, end)
    for _ in range(round(world.carry(0, target, speed=1.5) / ROUND_S)):
        before, region = world.positions, world.region(0)
        world.step()
        assert np.linalg.norm(world.positions - before) <= 1.5 * ROUND_S + 1e-9
        assert region == world.region(0) or 'rear' in (region, world.region(0))
    assert not world.moving(0)
    assert world.positions[0] == pytest.approx(target)
