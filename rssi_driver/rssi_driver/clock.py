"""A board's uptime on the driver's clock."""

MAX_DRIFT = 200e-6  # several times a crystal's tolerance


class BoardClock:
    """The clock of one boot of one board.

    Links only ever add delay, so the quickest report gives the best estimate, and that estimate is
    never too early.
    """

    def __init__(self, boot: int, uptime_s: float, now: float) -> None:
        self.boot = boot
        self.uptime_s = uptime_s  # the highest seen
        self.started_s = now - uptime_s
        self.seen_s = now

    def to_driver_time(self, uptime_s: float, now: float) -> float:
        """Return when the board had this uptime, given that it has arrived by `now`."""
        self.started_s = min(self.started_s + self.max_drift_s(now), now - uptime_s)
        self.uptime_s = max(self.uptime_s, uptime_s)
        self.seen_s = now
        return self.started_s + uptime_s

    def max_drift_s(self, now: float) -> float:
        """Return how far the two clocks may have drifted apart since the last report."""
        return MAX_DRIFT * (now - self.seen_s)
