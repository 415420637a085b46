"""Read trips, hold some out, learn from the others, and score the old model and the new one."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from movement_detector.inference.flags import DetectionFlag
from movement_detector.model import Model
from movement_detector.training.adaptation import adapt
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.recorded import LabelledRounds, Rounds, before_handling, splice_exit
from rssi_common.errors import UserError
from rssi_common.readings import INTERIOR
from rssi_guard.trips.comparison import TripScore, flags_of
from rssi_guard.trips.from_journal import tracks_of_folder
from rssi_guard.trips.from_readings import tracks_of_file
from rssi_guard.trips.tracks import SETTLING_S, SILENCE_S, Period, RoundStore, TagRecording, within

HOLD_OUT_ONE_IN = 4
_SPLICED_EXITS, _SPLICED_PER_TRACK = 300, 20  # at most about so many
_LAST_ROUNDS = 60  # of a track, which are too few for an exit to be spliced in
_CROSSING_S = 1.0  # a package this soon after its exit is still on the sill
_NOTICED_S = 2.0  # a delivery may be journalled this long before the rounds that show it


@dataclass
class TripCounts:
    """How much some trips hold. Hours are those of one package, with usable rounds."""

    trips: set[str] = field(default_factory=set)
    inside_h: float = 0.0
    exits: int = 0

    def add(self, track: TagRecording, rounds: Rounds) -> None:
        self.trips.add(track.trip)
        steps_s = np.diff(rounds.time_s, prepend=rounds.time_s[0])
        self.inside_h += steps_s[within(rounds, track.inside) & (steps_s < SILENCE_S)].sum() / 3600
        self.exits += len(track.outside)


@dataclass
class TripOutcome:
    """What was learned from, what was held out, and the two models' scores on that."""

    learned: TripCounts = field(default_factory=TripCounts)
    held_out: TripCounts = field(default_factory=TripCounts)
    old: TripScore = field(default_factory=TripScore)
    new: TripScore = field(default_factory=TripScore)
    # Of synthetic packages left just outside: the share that raised an alarm, less the share now.
    set_down_lost: float = 0.0


def read_trips(paths: Iterable[Path], store: RoundStore) -> list[TagRecording]:
    """Return the tracks that can teach something. One that is given twice counts once."""
    tracks: dict[bytes, TagRecording] = {}
    for path in paths:
        is_folder, useful = path.is_dir(), False
        for track in (tracks_of_folder if is_folder else tracks_of_file)(path, store):
            rounds = store.read(track)
            delivered = track.delivered_s is not None and len(rounds.time_s)
            if delivered or within(rounds, track.inside + track.outside).any():
                tracks.setdefault(hashlib.sha256(rounds.rssi.tobytes()).digest(), track)
                useful = True
        if not useful:
            raise UserError(
                f'{path} has nothing to learn from: '
                + (
                    'no package was guarded for long enough, without an alarm, while bags were kept'
                    if is_folder
                    else f'no point is heard in the region {INTERIOR!r} for over {SETTLING_S:g} s'
                )
            )
    return list(tracks.values())


def held_out_trips(trips: Collection[str]) -> set[str]:
    """Choose by each trip's name alone, so that it stays on its side when more trips are added.

    Of two or more trips, at least one is held out and one is not.
    """
    rank = {trip: hashlib.sha256(trip.encode()).digest() for trip in trips}
    count = sum(digest[0] < 256 // HOLD_OUT_ONE_IN for digest in rank.values())
    return set(sorted(trips, key=rank.__getitem__)[: min(max(1, count), len(trips) - 1)])


def learn(
    tracks: Sequence[TagRecording],
    store: RoundStore,
    radio_map: RadioMap,
    surveyed: Model,
    old: Model,
    seed: int = 0,
    effort: float = 1,
) -> tuple[Model, TripOutcome]:
    """Fine-tune the model of the survey alone, and compare the result with the old model."""
    outcome, held_out = TripOutcome(), held_out_trips({track.trip for track in tracks})

    def each(held: bool, counts: TripCounts, doing: str) -> Iterator[tuple[TagRecording, Rounds]]:
        chosen = [track for track in tracks if (track.trip in held_out) == held]
        for track in tqdm(chosen, doing, unit='package', delay=2, disable=None, leave=False):
            rounds = store.read(track)
            if track.delivered_s is not None:
                flags = flags_of(old, rounds, store.anchors)
                track = replace(track, outside=_exit_of(track.delivered_s, rounds, flags))
            counts.add(track, rounds)
            yield track, rounds

    labelled = (_labelled(*found) for found in each(False, outcome.learned, 'Learning'))
    new = adapt(surveyed, radio_map, labelled, seed, effort)
    assert surveyed.forecast
    assert new.forecast
    outcome.set_down_lost = surveyed.forecast.set_down_caught - new.forecast.set_down_caught
    rng, models = np.random.default_rng(seed), ((old, outcome.old), (new, outcome.new))
    per_track = _SPLICED_EXITS / max(1, sum(track.trip in held_out for track in tracks))
    for track, rounds in each(True, outcome.held_out, 'Comparing'):
        flags = [flags_of(model, rounds, store.anchors) for model, _ in models]
        for (_, score), found in zip(models, flags, strict=True):
            score.add(track, rounds, found)
        count = min(_SPLICED_PER_TRACK, int(per_track + rng.random()))
        for start in _exit_starts(within(rounds, track.inside), flags[0], count, rng):
            spliced, sill_s = splice_exit(rounds, start, radio_map, rng)
            for model, score in models:
                score.add_spliced(spliced, flags_of(model, spliced, store.anchors), sill_s)
    return new, outcome


def _labelled(track: TagRecording, rounds: Rounds) -> LabelledRounds:
    crossing_s = _CROSSING_S if track.delivered_s is None else 0
    outside = [Period(start_s + crossing_s, end_s) for start_s, end_s in track.outside]
    return LabelledRounds(rounds, within(rounds, track.inside), within(rounds, outside))


def _exit_of(delivered_s: float, rounds: Rounds, flags: NDArray[np.uint8]) -> list[Period]:
    """Return the time for which a delivered package read as outside, without coming back."""
    flags = flags[rounds.time_s < delivered_s + _NOTICED_S]
    aboard = np.flatnonzero(flags & DetectionFlag.OUTSIDE.value == 0)
    if not len(aboard) or aboard[-1] + 1 == len(flags):
        return []
    left_s = float(rounds.time_s[aboard[-1] + 1])
    return [Period(left_s, max(left_s + SILENCE_S, delivered_s))]


def _exit_starts(
    inside: NDArray[np.bool_], flags: NDArray[np.uint8], count: int, rng: np.random.Generator
) -> list[int]:
    """Choose rounds at which the package was at rest inside, best just before it was handled."""
    resting = inside & (flags == DetectionFlag.INSIDE.value)
    resting[-_LAST_ROUNDS:] = False
    if not resting.any():
        return []
    disturbed = inside & np.roll(resting, 1) & (flags != DetectionFlag.INSIDE.value)
    if disturbed.any():
        return [before_handling(disturbed, rng) for _ in range(count)]
    return [int(row) for row in rng.choice(np.flatnonzero(resting), count)]
