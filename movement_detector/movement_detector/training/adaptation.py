"""Fine-tune a model on recorded trips, and change it only where they show it to be wrong.

Trips are nearly all inside. A network that simply learns them finds that real radio means "inside",
and then misses thefts, although it still passes every synthetic test. So two more sets of examples
hold the network to its earlier answers: synthetic shipments, and exits spliced into the trips.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import mse_loss, smooth_l1_loss

from movement_detector.inference.mlp import Floats, Mlp
from movement_detector.inference.recursive import MAX_ROUNDS
from movement_detector.inference.temporal import (
    CARRIED,
    INSIDE,
    MAX_LOG_ODDS,
    OUTSIDE,
    TemporalModel,
    gone_log_odds,
)
from movement_detector.model import Model
from movement_detector.training import priors
from movement_detector.training.batches import BatchRunner
from movement_detector.training.calibration import estimate_performance, validate
from movement_detector.training.examples import Examples, sample, synthetic_labels
from movement_detector.training.fit_temporal import joined, on_raw_features, whitening
from movement_detector.training.generator import SequenceGenerator
from movement_detector.training.perceptron import Descent, export, repeatable, trainable
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.recorded import LabelledRounds, Rounds, before_handling, splice_exit

_SYNTHETIC_BATCHES, _STEPS, _RATE = 100, 1200, 0.001
_SYNTHETIC_PER_STEP, _RECORDED_PER_STEP = 512, 192
_PAST = MAX_ROUNDS // 4  # rounds at the start of a piece that only feed the features
_MAX_EXAMPLES = 100_000  # of each kind
_QUIET_PER_PIECE, _EXITS_PER_PIECE, _ALARMING_PER_PIECE = 20, 2, 12
_EXIT_ROUNDS = 50  # of a real exit, that are learned
_FULL_WEIGHT_FROM = 200  # examples; fewer are given less weight, so that none is learned by heart
_NEARLY, _STEP_UP = 1.0, 2.0  # log odds

# The weights of the loss. They were tuned on simulated vehicle A.
_FALSE_ALARM_WEIGHT, _EXIT_WEIGHT, _SYNTHETIC_EXIT_WEIGHT = 0.6, 2.0, 3.0
_ANY_CHANGE_WEIGHT, _OTHER_OUTPUTS_WEIGHT = 0.05, 0.03


class _Bounded(NamedTuple):
    """Features [N, F], and for each a bound on the log odds that its package is gone."""

    inputs: torch.Tensor
    bound: torch.Tensor


class _Reservoir:
    """A random sample of limited size, of all the examples that are added."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._share, self._count = rng, 1.0, 0
        self._parts: list[Floats] = []  # each [N, F + 1]

    def add(self, inputs: Floats, bound: Floats | float) -> None:
        """Offer features [F, N] and their bounds."""
        rows = np.column_stack([inputs.T, np.broadcast_to(bound, inputs.shape[1:])])
        self._parts.append(rows[self._rng.random(len(rows)) < self._share].astype(np.float16))
        self._count += len(self._parts[-1])
        if self._count > _MAX_EXAMPLES:
            self._parts = [np.concatenate(self._parts)[::2].copy()]
            self._share, self._count = self._share / 2, len(self._parts[0])

    def whitened(self, mean: torch.Tensor, whiten: torch.Tensor) -> _Bounded:
        empty = np.zeros((0, len(mean) + 1), np.float16)
        rows = torch.from_numpy(np.concatenate([empty, *self._parts])).float()
        return _Bounded((rows[:, :-1] - mean) @ whiten, rows[:, -1])


class _RecordedExamples:
    """The examples that trips give, chosen by what the network makes of them."""

    def __init__(self, runner: BatchRunner, temporal: TemporalModel) -> None:
        self._runner, self._rng, self._network = runner, runner.rng, temporal.network
        self._alarm = temporal.thresholds.alarm
        # Odds below this raise no alarm, however long they last.
        self._quiet = max(0.0, self._alarm - temporal.smoothing.lingering)
        self.alarming, self.quiet, self.exits = (_Reservoir(self._rng) for _ in range(3))

    def add(self, piece: LabelledRounds) -> None:
        """Take the examples of a piece. A hard one is used again, with other tags' gains."""
        rounds, inside, outside = piece
        inputs = self._features(rounds)
        logits = self._network(inputs)
        odds = gone_log_odds(logits)
        just_out = outside & (outside.cumsum() <= _EXIT_ROUNDS)
        wanted = np.maximum(odds, np.minimum(odds + _STEP_UP, self._alarm + _NEARLY))
        self.exits.add(inputs[:, just_out], wanted[just_out].clip(max=MAX_LOG_ODDS))
        if not inside.any():
            return
        self._add_inside(inputs[:, inside])
        hard = odds[inside].max() > self._quiet - 2 * _NEARLY
        for _ in range(2 * hard):
            gains = priors.ANCHOR_GAIN.sample(self._rng, (rounds.rssi.shape[1] + 1,))
            rssi = rounds.rssi + (gains[1:] + gains[0]).astype(np.float32)
            self._add_inside(self._features(rounds._replace(rssi=rssi))[:, inside])
        carried = np.where(inside, logits[CARRIED], -np.inf)
        if hard or carried.max() > 0:
            for _ in range(_EXITS_PER_PIECE):
                self._add_exit(rounds, before_handling(carried >= min(0, carried.max()), self._rng))

    def _add_inside(self, inputs: Floats) -> None:
        odds = gone_log_odds(self._network(inputs))
        alarming = self._rng.permutation(np.flatnonzero(odds > self._quiet - _NEARLY))
        # A long false alarm is still one alarm, so its share grows only with the root.
        most = round((_ALARMING_PER_PIECE * len(alarming)) ** 0.5)
        self.alarming.add(inputs[:, alarming[:most]], self._quiet)
        some = np.argsort(odds + self._rng.gumbel(size=len(odds)))[-_QUIET_PER_PIECE:]
        some = some[odds[some] < self._quiet]
        self.quiet.add(inputs[:, some], self._quiet)

    def _add_exit(self, rounds: Rounds, start: int) -> None:
        spliced, sill_s = splice_exit(rounds, start, self._runner.radio_map, self._rng)
        inputs = self._features(spliced)
        odds = gone_log_odds(self._network(inputs))
        seen = (spliced.time_s >= sill_s) & (odds > self._quiet)
        self.exits.add(inputs[:, seen], odds[seen].clip(max=MAX_LOG_ODDS))

    def _features(self, rounds: Rounds) -> Floats:
        sliding, extractor = self._runner.pipeline()
        stream, rssi = np.zeros(1, np.intp), rounds.rssi[None]
        block = extractor.step(stream, rounds.time_s[None], rssi, sliding.step(stream, rssi))
        return block.inputs[:, 0]


def adapt(
    model: Model,
    radio_map: RadioMap,
    recorded: Iterable[LabelledRounds],
    seed: int = 0,
    effort: float = 1,
) -> Model:
    """Return a model of this radio map's survey, fine-tuned on trips. Its thresholds stay."""
    temporal, rng = model.temporal, np.random.default_rng(seed)
    assert temporal
    runner = BatchRunner(radio_map, model.window, model.sigmas, temporal.features, rng, int)
    generator, old = SequenceGenerator(radio_map, rng), temporal.network
    examples = _RecordedExamples(runner, temporal)
    for piece in _pieces(recorded):
        examples.add(piece)
    batches = max(8, round(effort * _SYNTHETIC_BATCHES))
    synthetic = joined(
        runner.run(generator, batches, lambda b, r: sample(b.inputs, synthetic_labels(b), old, r))
    )
    with repeatable(seed):
        network = _fine_tuned(old, synthetic, examples, round(effort * _STEPS))
    validation = validate(runner, generator, batches, network, temporal.smoothing, model.classifier)
    forecast = estimate_performance(validation, temporal.thresholds)
    return replace(model, temporal=replace(temporal, network=network), forecast=forecast)


def _pieces(recorded: Iterable[LabelledRounds]) -> Iterator[LabelledRounds]:
    """Cut to the length that the features take at once. Pieces overlap, so each has a past."""
    for rounds, inside, outside in recorded:
        for start in range(0, max(1, len(inside) - _PAST), MAX_ROUNDS - _PAST):
            rows = slice(start, start + MAX_ROUNDS)
            new = np.arange(len(inside[rows])) >= (_PAST if start else 0)
            if (new & (inside[rows] | outside[rows])).any():
                yield LabelledRounds(rounds.take(rows), inside[rows] & new, outside[rows] & new)


def _fine_tuned(old: Mlp, synthetic: Examples, recorded: _RecordedExamples, steps: int) -> Mlp:
    mean, whiten = whitening(synthetic.inputs)
    undo = torch.linalg.inv(whiten.double()).float()
    module = trainable(on_raw_features(old, (-mean @ whiten).numpy(), undo.numpy()))
    inputs = (synthetic.inputs.float() - mean) @ whiten
    before = module(inputs).detach()
    alarming, quiet, exits = (
        kind.whitened(mean, whiten) for kind in (recorded.alarming, recorded.quiet, recorded.exits)
    )

    def beyond(examples: _Bounded, sign: int) -> torch.Tensor:
        """Return by how much some examples are above their bounds, or below them."""
        if not len(examples.bound):
            return torch.zeros(1)
        picked = torch.randint(len(examples.bound), (_RECORDED_PER_STEP,))
        excess = sign * (_gone(module(examples.inputs[picked])) - examples.bound[picked])
        return excess.relu()

    def loss() -> torch.Tensor:
        picked = torch.randint(len(inputs), (_SYNTHETIC_PER_STEP,))
        false = beyond(alarming, 1)
        weight = _FALSE_ALARM_WEIGHT * min(1, len(alarming.bound) / _FULL_WEIGHT_FROM)
        return (
            weight * smooth_l1_loss(false, torch.zeros_like(false))
            + beyond(quiet, 1).square().mean()
            + _EXIT_WEIGHT * beyond(exits, -1).square().mean()
            + _distillation(module(inputs[picked]), before[picked], synthetic.side[picked])
        )

    Descent(module, steps, _RATE, 0).run(loss, steps)
    return on_raw_features(export(module), mean.numpy(), whiten.numpy())


def _distillation(logits: torch.Tensor, before: torch.Tensor, side: torch.Tensor) -> torch.Tensor:
    """Return the cost of changed answers. A change towards the truth costs little."""
    odds, old_odds = _gone(logits), _gone(before)
    slower = (old_odds.clamp(max=MAX_LOG_ODDS) - odds).relu().square() * _SYNTHETIC_EXIT_WEIGHT
    worse = torch.where(side == INSIDE, (odds - old_odds).relu().square(), slower)
    others = (
        torch.cat([each[:, OUTSIDE:CARRIED].log_softmax(dim=1), each[:, CARRIED:]], dim=1)
        for each in (logits, before)
    )
    return (
        worse.mean()
        + _ANY_CHANGE_WEIGHT * mse_loss(odds, old_odds)
        + _OTHER_OUTPUTS_WEIGHT * mse_loss(next(others), next(others))
    )


def _gone(logits: torch.Tensor) -> torch.Tensor:
    """Return `gone_log_odds`, for PyTorch's logits [N, OUTPUTS]."""
    return logits[:, OUTSIDE:CARRIED].logsumexp(dim=1) - logits[:, INSIDE]
