"""A delivery day in the simulated truck. The crew's actions set its pace."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rssi_common.events import Position
from rssi_common.overview import Overview, PackageLine, Standing
from rssi_common.shipment import Shipment
from rssi_sim.world import World

SAMPLE_CONSIGNMENT = Path(__file__).with_name('data') / 'consignment.csv'
TAGS = 8  # the sample's, and spares
DEPOT = Position(52.0, 5.0)
FULL_V, FLAT_V = 4.0, 3.2

_RECEIVER_AT_M = (-3.0, 0.0, 1.0)  # behind the doors
_LEFT_BEHIND_AT_M = (-500.0, 0.0, 1.0)
_LEG_DEG = 0.003  # northwards, to a stop that has no position


@dataclass(frozen=True)
class _Task:
    instruction: str
    is_done: Callable[[], object]


class DeliveryDay:
    """The truck's part in a day: it drives, unloads what a stop releases, and causes incidents.

    It plays any consignment whose tags are among `tags`, which names the world's tags in order.
    """

    def __init__(self, world: World, tags: Sequence[str], drive_s: float) -> None:
        self.position = DEPOT
        self.battery_v = [FULL_V] * world.tags
        self.finished = False
        self._world, self._drive_s = world, drive_s
        self._numbers = {tag: number for number, tag in enumerate(tags)}
        self._unloaded: set[int] = set()
        self._actions: list[str] = []
        self._tasks = self._script()
        self._task = _Task('', lambda: True)

    @property
    def instruction(self) -> str:
        """What has happened, and what the crew should do."""
        return self._task.instruction

    def on_action(self, kind: str) -> None:
        """Note what an operator did, by the name of its service."""
        self._actions.append(kind)

    def step(self, overview: Overview, shipment: Shipment) -> None:
        """Move on as far as the guard's state allows."""
        self._overview, self._shipment = overview, shipment
        self._unload()
        while not self.finished and self._task.is_done():
            self._task = next(self._tasks)

    def _script(self) -> Iterator[_Task]:
        yield _Task(
            'You are at the depot, and the packages are stowed. Load the sample consignment.',
            lambda: self._overview.shipment_open and self._overview.packages,
        )
        yield self._until_action('arm', 'Pair a spare tag where one is lacking. Then arm.')
        incidents: list[list[Callable[[PackageLine], Iterator[_Task]]]] = [
            [self._flat_battery, self._false_alarm],
            [self._pick_up, self._change_of_shift, self._theft],
        ]
        while self._overview.shipment_open and (self._overview.next_stop or self._overview.stop):
            yield from self._drive()
            yield from self._stop()
            for incident in incidents.pop(0) if incidents else []:
                if self._overview.shipment_open and (line := self._last_guarded()):
                    yield from incident(line)
        yield _Task(
            'That was the last stop. Close the shipment.', lambda: not self._overview.shipment_open
        )
        self.finished = True
        yield _Task('The day is over.', lambda: False)

    def _drive(self) -> Iterator[_Task]:
        name = self._overview.stop or self._overview.next_stop
        start, start_s = self.position, self._world.time_s
        listed = (stop.position for stop in self._shipment.stops if stop.name == name)
        end = next(listed, None) or Position(start.latitude_deg + _LEG_DEG, start.longitude_deg)
        self._world.shut_doors()
        self._world.driving = True
        for line in self._overview.packages:
            if line.custody == 'delivered' and self._numbers.get(line.tag) in self._unloaded:
                self._unloaded.remove(self._numbers[line.tag])
                self._world.place(self._numbers[line.tag], _LEFT_BEHIND_AT_M)

        def has_arrived() -> bool:
            share = min(1.0, (self._world.time_s - start_s) / self._drive_s)
            self.position = _between(start, end, 1.0 if self._overview.stop else share)
            return self.position == end

        yield _Task(f'You drive to {name}.', has_arrived)
        self._world.driving = False

    def _stop(self) -> Iterator[_Task]:
        name = self._overview.next_stop
        yield _Task(
            f'You have arrived at {name}. Begin the stop.',
            lambda: self._overview.stop or self._overview.next_stop != name,
        )
        yield _Task(
            'The packages of this stop are carried out. Hand them over.',
            lambda: not self._overview.stop,
        )

    def _unload(self) -> None:
        """Carry out what is due or signed off. Carry back what is guarded again."""
        for line in self._overview.packages:
            if (tag := self._numbers.get(line.tag)) is None:
                continue
            leaves = line.custody == 'signed_off' or (line.custody == 'released' and line.due)
            if leaves and tag not in self._unloaded:
                self._unloaded.add(tag)
                unload(self._world, tag)
            elif line.guarded and tag in self._unloaded:
                self._unloaded.remove(tag)
                self._world.put_back(tag)

    def _flat_battery(self, line: PackageLine) -> Iterator[_Task]:
        self.battery_v[self._numbers[line.tag]] = FLAT_V
        yield self._until(
            line, f'The battery on {line.name} is flat. Swap the tag.', lambda x: x.tag != line.tag
        )

    def _false_alarm(self, line: PackageLine) -> Iterator[_Task]:
        tag = self._numbers[line.tag]
        self._world.bag(tag)
        yield self._until(
            line, f'A steel bin tips over {line.name}.', lambda x: x.standing is Standing.ALARM
        )
        self._world.put_back(tag)
        yield self._until_action(
            'declare_false_alarm',
            f'You lift a steel bin off {line.name}. Acknowledge, and record a false alarm.',
        )

    def _pick_up(self, _: PackageLine) -> Iterator[_Task]:
        yield self._until_action(
            'pick_up', 'The customer returns an old gauge. Pick it up, for the stop "Depot".'
        )

    def _change_of_shift(self, _: PackageLine) -> Iterator[_Task]:
        self._world.shut_doors()
        yield self._until_action('change_shift', 'The relief driver comes. Change the shift.')

    def _theft(self, line: PackageLine) -> Iterator[_Task]:
        self._world.steal(self._numbers[line.tag])
        yield self._until(line, 'You take a break.', lambda x: x.standing is Standing.ALARM)
        yield self._until(
            line,
            f'A thief has carried off {line.name}. Acknowledge, and declare it missing.',
            lambda _: False,
        )

    def _last_guarded(self) -> PackageLine | None:
        lines = (x for x in self._overview.packages if x.guarded and x.tag in self._numbers)
        return max(lines, key=lambda line: line.number, default=None)

    def _until(
        self, line: PackageLine, instruction: str, is_done: Callable[[PackageLine], bool]
    ) -> _Task:
        """Return a task about a package. It also ends when that leaves custody."""
        return _Task(
            instruction,
            lambda: all(
                is_done(x) or not x.in_custody
                for x in self._overview.packages
                if x.name == line.name
            ),
        )

    def _until_action(self, kind: str, instruction: str) -> _Task:
        """Return a task to do an action. A crew that goes on to a stop skips it."""
        return _Task(
            instruction,
            lambda: (
                kind in self._actions or self._overview.stop or not self._overview.shipment_open
            ),
        )


def unload(world: World, tag: int) -> None:
    """Open the doors, and carry a package to its receiver."""
    world.open_doors()
    world.carry(tag, _RECEIVER_AT_M)


def _between(start: Position, end: Position, share: float) -> Position:
    return Position(
        end.latitude_deg + (1 - share) * (start.latitude_deg - end.latitude_deg),
        end.longitude_deg + (1 - share) * (start.longitude_deg - end.longitude_deg),
    )
