"""The folder of bags: their order, their repair and the disk budget."""

import logging
import os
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
from rssi_records.bags.writing import DAMAGED, finalize, is_finalized, mcap_of

KEEP = 'keep'  # a file of this name marks the bag in which an alarm began

# The number gives the order, for the clock may step. The time is for people.
_NAME = re.compile(r'(\d{6,})_\d{8}T\d{6}Z')

_log = logging.getLogger(__name__)


class BagStore:
    """The folder of a vehicle's bags. Anything else that is kept in it is left alone."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # What never changes once a bag is finalized is read only once, for there may be thousands.
        self._finalized: set[Path] = set()
        self._sizes: dict[Path, int] = {}
        self._durations_s: dict[Path, float] = {}
        self._known: dict[str, Path] = {}

    def bags(self) -> list[Path]:
        """Return the bags, oldest first."""
        try:
            with os.scandir(self.folder) as entries:
                names = [e.name for e in entries if _NAME.fullmatch(e.name) and e.is_dir()]
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return []
        names.sort(key=lambda name: (len(name), name))
        known = self._known
        self._known = known = {name: known.get(name) or self.folder / name for name in names}
        return list(known.values())

    def next_bag(self, wall_ns: int) -> Path:
        """Return the place for a bag that starts now."""
        number = max(map(_number, self.bags()[-1:]), default=0) + 1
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
            self._finalized.add(bag)

    def trim(self, closed: Sequence[Path], budget_bytes: float, keep_s: float) -> bool:
        """Delete the oldest bags that no alarm needs. Tells whether the rest fit the budget."""
        self._prune_cache(set(closed))
        sizes = [self._size(bag) for bag in closed]
        excess = sum(sizes) - budget_bytes
        if excess <= 0:
            return True
        marked = [os.path.exists(f'{bag}/{KEEP}') for bag in closed]
        # The newest bags are the run-up to an alarm that may come at any moment.
        before = self._near(closed[::-1], marked[::-1], keep_s, keep_s)[::-1]
        after = self._near(closed, marked, keep_s, 0)
        for bag, size, *kept in zip(closed, sizes, before, after, strict=True):
            if excess > 0 and not any(kept):
                shutil.rmtree(bag)
                excess -= size
        return excess <= 0

    def _prune_cache(self, bags: set[Path]) -> None:
        for gone in self._finalized - bags:
            self._finalized.remove(gone)
            self._sizes.pop(gone, None)
            self._durations_s.pop(gone, None)

    def _size(self, bag: Path) -> int:
        if (size := self._sizes.get(bag)) is None:
            size = sum(file.stat().st_size for file in bag.iterdir())
            if bag in self._finalized:
                self._sizes[bag] = size
        return size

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

    def _near(
        self, bags: Sequence[Path], marked: Sequence[bool], keep_s: float, left_s: float
    ) -> list[bool]:
        """Tell which bags are marked, within `keep_s` after a mark, or in the first `left_s`."""
        near = []
        for bag, is_marked in zip(bags, marked, strict=True):
            near.append(is_marked or left_s > 0)
            if is_marked:
                left_s = keep_s
            elif left_s > 0 and bag in self._finalized:
                if bag not in self._durations_s:
                    self._durations_s[bag] = _duration_s(bag)
                left_s -= self._durations_s[bag]
        return near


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
