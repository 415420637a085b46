"""What training expects of a model on fresh shipments."""

from dataclasses import dataclass

WATCHED_S = 120.0  # a delay this long stands for "not at all"


@dataclass(frozen=True)
class Forecast:
    """The figures of fresh synthetic shipments, which are harder than real trips."""

    false_alarms_per_1000_h: float  # if a package is disturbed ten times an hour
    walk_out_median_s: float
    walk_out_p95_s: float
    set_down_caught: float  # share of packages left just outside that raise an alarm
    blinded_caught: float  # likewise, with the most useful anchor disabled

    @property
    def guards_well(self) -> bool:
        """Whether removals raise an alarm within seconds, and little else does."""
        return (
            self.false_alarms_per_1000_h <= 100
            and self.walk_out_p95_s <= 8
            and self.set_down_caught >= 0.7
        )
