"""The check for a wall clock that cannot be right."""

import math

EARLIEST_STAMP = 1e9  # in 2001; a computer with no battery for its clock starts in 1970
TOLERANCE_S = 2.0
STANDSTILL_S = 5.0
STANDS_STILL = 'it stands still. With use_sim_time, something must publish /clock'


class ClockCheck:
    """A comparison of the wall clock with the steady one, and with the last saved time."""

    def __init__(self, saved_stamp: float | None) -> None:
        self._saved_stamp = -math.inf if saved_stamp is None else saved_stamp
        self._stamp, self._changed_at = math.nan, 0.0

    def is_behind(self, stamp: float) -> bool:
        """Return whether the true time must be later than `stamp`."""
        return stamp < max(EARLIEST_STAMP, self._saved_stamp - TOLERANCE_S)

    def problem(self, stamp: float, now: float) -> str:
        """Return what is wrong with the wall time `stamp` at the steady time `now`, or ''."""
        if stamp != self._stamp:
            self._stamp, self._changed_at = stamp, now
        if not stamp or now - self._changed_at >= STANDSTILL_S:
            return STANDS_STILL
        if self.is_behind(stamp):
            return "it is behind, so the journal's times are wrong. Set the computer's date"
        return ''
