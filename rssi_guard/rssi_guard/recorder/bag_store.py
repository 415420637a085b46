"""The folder of bags: their order, their repair and the disk budget."""

import logging
import re
import shutil
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path

from mcap.exceptions import McapError
from mcap.reader import SeekingReader

from rssi_common.errors import UserError
from rssi_guard.bags.writing import DAMAGED, finalize, is_finalized, mcap_of

KEEP = 'keep'  # a file of this name marks the bag in which an alarm began

# The number gives the order, for the clock may step. The time is for people.
_NAME = re.compile(r'(\d{6,})_\d{8}T\d{6}Z')

_log = logging.getLogger(__name__)


class BagStore:
    """Anything else that is kept in the folder is left alone."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._finalized: dict[Path, float | None] = {}  # with the duration, once that is needed

    def bags(self) -> list[Path]:
        """Return the bags, oldest first."""
        found = (path for path in self.folder.glob('*') if _NAME.fullmatch(path.name))
        return sorted(found, key=_number)

    def next_bag(self, wall_ns: int) -> Path:
        """Return the place for a bag that starts now."""
        number = max(map(_number, self.bags()), default=0) + 1
        started = datetime.fromtimestamp(wall_ns // 10**9, timezone.utc)
        return self.folder / f'{number:06}_{started:%Y%m%dT%H%M%SZ}'

    def free_bytes(self) -> int:
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        return shutil.disk_usage(self.folder).free

    def finalize(self, bags: Iterable[Path]) -> None:
        """Finalize those of these bags that need it, and remove any that hold nothing."""
        for bag in bags:
            if bag in self._finalized:
                continue
            try:
                if not (_has_content(bag) and (is_finalized(bag) or finalize(bag))):
                    self._remove_empty(bag)
                    continue
            except BlockingIOError:  # another recorder is writing it
                continue
            except UserError as error:
                _log.warning('%s; left as it is', error)
            self._finalized[bag] = None

    def trim(self, closed: Sequence[Path], budget_bytes: float, keep_s: float) -> bool:
        """Delete the oldest bags that no alarm needs. Tells whether the rest fit the budget."""
        sizes = {bag: sum(file.stat().st_size for file in bag.iterdir()) for bag in closed}
        excess = sum(sizes.values()) - budget_bytes
        if excess <= 0:
            return True
        # The newest bags are the run-up to an alarm that may come at any moment.
        kept = self._within(closed[::-1], keep_s)
        for index, bag in enumerate(closed):
            if (bag / KEEP).exists():
                kept |= {bag} | self._within(closed[:index][::-1], keep_s)
                kept |= self._within(closed[index + 1 :], keep_s)
        for bag in closed:
            if excess > 0 and bag not in kept:
                shutil.rmtree(bag)
                self._finalized.pop(bag, None)
                excess -= sizes[bag]
        return excess <= 0

    def _remove_empty(self, bag: Path) -> None:
        """Its mark goes to a neighbour. Without one, it stays until there is."""
        if mcap_of(bag).with_suffix(DAMAGED).exists():
            return
        if (bag / KEEP).exists():
            others = [other for other in self.bags() if other != bag]
            if not others:
                return
            heir = min(others, key=lambda other: abs(_number(other) - _number(bag)))
            (bag / KEEP).replace(heir / KEEP)
        shutil.rmtree(bag)

    def _within(self, bags: Sequence[Path], seconds: float) -> set[Path]:
        """Return as many of the first bags as it takes to cover this time."""
        taken = set()
        for bag in bags:
            if seconds <= 0:
                break
            taken.add(bag)
            if bag in self._finalized:
                duration_s = self._finalized[bag] = self._finalized[bag] or _duration_s(bag)
                seconds -= duration_s
        return taken


def _number(bag: Path) -> int:
    return int(bag.name.partition('_')[0])


def _has_content(bag: Path) -> bool:
    return mcap_of(bag).exists() and mcap_of(bag).stat().st_size > 0


def _duration_s(bag: Path) -> float:
    """A bag that cannot say counts for nothing, so that more is kept and not less."""
    with suppress(OSError, McapError, ValueError, struct.error), open(mcap_of(bag), 'rb') as file:
        summary = SeekingReader(file).get_summary()
        if summary and (counted := summary.statistics):
            return (counted.message_end_time - counted.message_start_time) / 1e9
    return 0
