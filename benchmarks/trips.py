"""Learn disturbances that training has never seen from trips, and score that on fresh shipments.

It fails unless trips halve each one's false alarms, and slow `walk_out` by at most 0.5 s at 95%.

python -m benchmarks.trips --layouts A10 B9 --disturbances trolley
"""

import argparse
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.detection import delays
from benchmarks.layouts import CandidateLayout, add_arguments
from benchmarks.measure import print_table
from movement_detector.model import Model
from movement_detector.training.radio_map import RadioMap
from movement_detector.training.survey import Survey
from rssi_common.readings import write_readings
from rssi_common.scoring import Score, score
from rssi_guard.evaluation.recordings import onsets_of
from rssi_guard.trips.learning import learn, read_trips
from rssi_guard.trips.summary import summary
from rssi_guard.trips.tracks import RoundStore
from rssi_sim import generate, kinds
from rssi_sim.episode import Episode
from rssi_sim.suites import Suite
from rssi_sim.truck import INSIDE_ANCHORS, OUTSIDE_ANCHORS, SILL_ANCHORS, Truck

MAX_SLOWER_S = 0.5
FEWEST_FALSE_ALARMS = 10  # of the survey's model; with fewer, a half proves nothing
THEFTS = (kinds.walk_out, kinds.tail_lift, kinds.bagged)


def leveller(episode: Episode) -> None:
    """Lay a steel dock leveller on the sill. It reflects the sill anchors into the box."""
    rng, start = episode.rng, episode.open_up()
    loss_db = episode.only(INSIDE_ANCHORS, rng.uniform(2, 7, INSIDE_ANCHORS.stop))
    loss_db -= episode.only(SILL_ANCHORS, rng.uniform(12, 20))
    episode.weaken(start, 1.5, loss_db)
    episode.weaken(start + rng.uniform(10, 60), 1.5, -loss_db)


def trolley(episode: Episode) -> None:
    """Move the package within the box on a trolley whose steel sides hide the anchors there."""
    rng, start = episode.rng, episode.open_up()
    arrived = episode.move(start, rng.uniform(0.5, 1.2), episode.inside_spot())
    sides_db = rng.uniform(5, 11) + rng.normal(0, 1.5, INSIDE_ANCHORS.stop)
    loss_db = episode.only(INSIDE_ANCHORS, sides_db)
    loss_db -= episode.only(OUTSIDE_ANCHORS, rng.uniform(0, 6))
    episode.weaken(start, 1, loss_db)
    episode.weaken(arrived + rng.uniform(2, 20), 1, -loss_db)


def blanket(episode: Episode) -> None:
    """Throw a thermal blanket over the load, which takes 13 to 20 dB."""
    rng, start = episode.rng, episode.open_up()
    foil_db = rng.uniform(13, 20) + rng.normal(0, 2, episode.links)
    episode.weaken(start, rng.uniform(1, 3), foil_db)


def ferry(episode: Episode) -> None:
    """Drive over steel decks, which shake the load and reflect the outer anchors into the box."""
    episode.drive()
    rng = episode.rng
    for start in rng.uniform(30, 300, 2):
        loss_db = episode.only(INSIDE_ANCHORS, rng.uniform(4, 10))
        loss_db -= episode.only(OUTSIDE_ANCHORS, rng.uniform(8, 16))
        episode.weaken(start, 3, loss_db)
        episode.weaken(start + rng.uniform(8, 30), 3, -loss_db)


DISTURBANCES = {kind.__name__: kind for kind in (leveller, trolley, blanket, ferry)}


def play(
    layout: CandidateLayout, chosen: Sequence[kinds.Kind], seed: int
) -> Iterable[generate.SimulatedShipment]:
    for shipment in generate.shipments(Truck(layout.vehicle), layout.simulated, chosen, seed):
        yield generate.SimulatedShipment(layout.hears(shipment.readings), shipment.truth)


def learned(
    layout: CandidateLayout, old: Model, kind: kinds.Kind, args: argparse.Namespace
) -> Model:
    """Learn from a readings file of harmless trips, half of which hold the disturbance."""
    half_h = args.trip_hours / 2
    chosen = generate.mix(half_h, 0) + generate.mix(half_h, 0, Suite((kind,), ()))
    radio_map = RadioMap.of(Survey.of(layout.survey(args.seed)), 0)
    with (
        tempfile.NamedTemporaryFile('wb', suffix='.csv') as trips,
        tempfile.TemporaryFile() as file,
    ):
        for index, shipment in enumerate(play(layout, chosen, args.seed + 1)):
            write_readings(trips.file, shipment.readings, header=not index)
        trips.flush()
        store = RoundStore(file, old.anchors)
        tracks = read_trips([Path(trips.name)], store)
        new, outcome = learn(tracks, store, radio_map, old, old, effort=args.effort)
    print(
        f'{layout.name}, {kind.__name__}:', summary(outcome, 'that of the survey'), file=sys.stderr
    )
    return new


def scored(model: Model, shipments: Sequence[generate.SimulatedShipment]) -> Score:
    onsets = [onset for each in shipments for onset in onsets_of(model, [each.readings])]
    return score([each.truth for each in shipments], onsets)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument('--disturbances', nargs='+', choices=DISTURBANCES, default=[*DISTURBANCES])
    parser.add_argument('--trip-hours', type=float, default=60, help='to learn from')
    parser.add_argument('--hours', type=float, default=30, help='of each disturbance, to score')
    parser.add_argument('--thefts', type=int, default=300, help='of `walk_out`; a third of others')
    args = parser.parse_args()
    rows, failed = [], False
    for layout in args.layouts:
        old = layout.model(args)
        stolen = [*THEFTS * (args.thefts // 3), *[kinds.walk_out] * (args.thefts * 2 // 3)]
        thefts = list(play(layout, stolen, args.seed + 2))
        before = scored(old, thefts).theft
        rows.append(
            [layout.name, 'survey alone', '', *(delays(before[k.__name__]) for k in THEFTS), '']
        )
        for name in args.disturbances:
            new = learned(layout, old, DISTURBANCES[name], args)
            chosen = generate.mix(args.hours, 0, Suite((DISTURBANCES[name],), ()))
            fresh, after = list(play(layout, chosen, args.seed + 3)), scored(new, thefts).theft
            was, now = (scored(model, fresh).false_alarms for model in (old, new))
            slower_s = round(after['walk_out'].delay(0.95) - before['walk_out'].delay(0.95), 1)
            holds = was >= FEWEST_FALSE_ALARMS and 2 * now <= was and slower_s <= MAX_SLOWER_S
            failed |= not holds
            figures = (delays(after[kind.__name__]) for kind in THEFTS)
            rows.append([layout.name, name, f'{was} to {now}', *figures, 'yes' if holds else 'NO'])
    columns = [f'False alarms in {args.hours:g} h', *(f'`{kind.__name__}`' for kind in THEFTS)]
    print_table(['Vehicle', 'Trips', *columns, 'Holds'], rows)
    return failed


if __name__ == '__main__':
    sys.exit(main())
