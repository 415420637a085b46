"""How far a shipment has come along its stops, and which packages should have left by now."""

from collections.abc import Callable, Iterable, Sequence

from movement_detector.custody.conditions import PendingChanges
from movement_detector.custody.package import CLOSED, TIMED, PackageGuard
from rssi_common.causes import Cause, Custody, Level
from rssi_common.events import Event, Kind
from rssi_common.shipment import Stop


class StopProgress:
    """The stop that is under way, and those that have ended. `emit` adds a vehicle's event."""

    def __init__(self, changes: PendingChanges, emit: Callable[..., Event]) -> None:
        self.visited: list[str] = []
        self._changes, self._emit = changes, emit

    @property
    def current(self) -> str:
        return self._changes.stop

    @current.setter
    def current(self, name: str) -> None:
        self._changes.stop = name

    def next_of(self, stops: Sequence[Stop], packages: Iterable[PackageGuard]) -> str:
        """Return the first stop that is still to come, and whose packages have not all gone."""
        waiting: dict[str, bool] = dict.fromkeys([self.current, *self.visited], False)
        past = set(waiting)
        for package in packages if stops else ():
            if (name := package.entry.stop) not in past:
                waiting[name] = waiting.get(name, False) or package.custody not in CLOSED
        return next((stop.name for stop in stops if waiting.get(stop.name, True)), '')

    def is_due(self, package: PackageGuard) -> bool:
        """Return whether a package should leave now, or should have left."""
        if package.custody in CLOSED or package.kept_aboard:
            return False
        stop = package.entry.stop
        return bool(package.receiver or (stop and (stop == self.current or stop in self.visited)))

    def begin(self, name: str, packages: Iterable[PackageGuard], now: float, operator: str) -> None:
        self.current = name
        self.visited = [stop for stop in self.visited if stop != name]
        self._emit(Kind.STOP_BEGUN, now, operator_name=operator)
        for package in self._here(packages):
            package.kept_aboard = False
            package.mark_changed()

    def end(
        self, packages: Iterable[PackageGuard], now: float, operator: str = '', undo: bool = False
    ) -> None:
        """End the current stop, if there is one. What was not delivered is guarded again."""
        if not self.current:
            return
        for package in self._here(packages):
            package.mark_changed()
            if package.custody in TIMED:
                package.end_release(now, 'its stop ended', operator)
        self._emit(Kind.STOP_CANCELLED if undo else Kind.STOP_ENDED, now, operator_name=operator)
        self.visited += [] if undo else [self.current]
        self.current = ''

    def review(self, packages: Iterable[PackageGuard], now: float) -> None:
        """End a stop whose packages have all gone, and warn of each that should have gone."""
        here = self._here(packages)
        if here and all(package.custody in CLOSED for package in here):
            self.end(here, now)
        for package in packages:
            problem = self._problem(package) if self.is_due(package) else ''
            package.conditions.update(Level.WARNING, Cause.LEFT_ABOARD, now, problem)

    def _here(self, packages: Iterable[PackageGuard]) -> list[PackageGuard]:
        return [p for p in packages if p.entry.stop == self.current] if self.current else []

    def _problem(self, package: PackageGuard) -> str:
        if package.receiver:
            return f'it was handed over to {package.receiver}, but was not seen to leave'
        stop, custody = package.entry.stop, package.custody
        if custody is Custody.GUARDED or (custody is Custody.UNTAGGED and stop != self.current):
            return f'it is for stop {stop}'
        return ''
