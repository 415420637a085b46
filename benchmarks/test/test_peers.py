"""The race is only as good as its treatment of the peers."""

import numpy as np
import pytest

pytest.importorskip('whereami', reason='needs the dev extra')

from benchmarks.peers import methods
from benchmarks.peers.race import KIND, Result, together
from benchmarks.peers.sweep import Best, Contest
from movement_detector.training.paper import train_paper
from rssi_common.scoring import score
from rssi_guard.evaluation.recordings import onsets_of
from rssi_sim import generate
from rssi_sim.kinds import walk_out
from rssi_sim.truck import Truck

pytestmark = pytest.mark.slow


@pytest.fixture(scope='module')
def survey():
    return generate.survey(Truck('A'), 9, points=120, seed=1)


@pytest.fixture(scope='module')
def shipments():
    return list(generate.shipments(Truck('A'), 9, [*generate.mix(2, 0), *[walk_out] * 12], 2))


@pytest.fixture(scope='module')
def contest(survey, shipments):
    contest = Contest([methods.Paper(survey, seed=0)])
    for some in (shipments[:20], shipments[20:]):
        contest.add(methods.ShipmentRounds(together(some)), [shipment.truth for shipment in some])
    return contest


def test_the_sweep_scores_the_papers_method_as_detect_does(survey, shipments, contest):
    real = score(contest.truths, onsets_of(train_paper(survey, seed=0), [together(shipments)]))
    swept = contest.records[methods.PAPER]['each round'].score(contest.truths, threshold=0)
    assert swept.false_alarms == real.false_alarms > 0
    assert swept.theft[KIND].delays == pytest.approx(real.theft[KIND].delays)


@pytest.mark.parametrize('allowed', [0, 3])
def test_a_peer_gets_the_lowest_threshold_that_it_can_afford(contest, allowed):
    for settings in contest.records.values():
        for record in settings.values():
            threshold = record.threshold(allowed)
            assert record.score(contest.truths, threshold).false_alarms <= allowed
            assert record.score(contest.truths, threshold - 1e-6).false_alarms > allowed


def test_being_allowed_more_false_alarms_never_slows_a_peer(contest):
    curve = contest.curve(methods.PAPER, range(30), KIND, [0.5])
    delays = [best.delay_s for (best,) in curve.values()]
    assert delays == sorted(delays, reverse=True)
    assert delays[-1] < delays[0]


def test_gathering_looks_only_back():
    values = np.random.default_rng(0).normal(size=100)
    found = {setting: series[80] for _, setting, series in methods.gathered('', values)}
    for run in methods.RUNS:
        assert found[f'{run} in a row'] == values[81 - run : 81].min()
        assert found[f'mean of {run}'] == pytest.approx(values[81 - run : 81].mean())


def test_whereami_answers_as_its_own_pipeline_does(survey, shipments):
    peer, rounds = methods.WhereAmI(survey, seed=0), methods.ShipmentRounds(together(shipments[:1]))
    own = peer.pipeline.predict_proba(peer.scans(rounds.rssi))
    assert peer.pipeline.classes_[0] == 'interior'
    np.testing.assert_allclose(next(peer.suspicions(rounds))[2], 1 - own[:, 0])


@pytest.mark.parametrize(
    ('ours', 'theirs', 'passes'),
    [(2.0, 4.0, True), (2.2, 4.0, False), (1.0, 1.0, True), (np.inf, np.inf, False)],
)
def test_the_check_can_fail(ours, theirs, passes):
    peers = {'slow': {1: [Best(np.inf, '')]}, 'quick': {1: [Best(theirs, '')]}}
    assert Result('', 100, 1, [ours], peers, score([], [])).passes(0) == passes
