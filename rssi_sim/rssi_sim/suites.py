"""The sets of shipments on which a detector is scored."""

from dataclasses import dataclass

from rssi_sim import held_out, kinds, rough
from rssi_sim.kinds import Kind


@dataclass(frozen=True)
class Suite:
    """Kinds of shipment that must stay quiet, thefts, and a disturbance that is added to both."""

    benign: tuple[Kind, ...]
    thefts: tuple[Kind, ...]
    overlay: Kind | None = None


USUAL = Suite(kinds.BENIGN, kinds.THEFTS)
SUITES = {
    'usual': USUAL,
    'events': Suite(rough.BENIGN, rough.THEFTS),
    'wander': Suite(kinds.BENIGN, kinds.THEFTS, rough.slow_wander),
    'held_out': Suite(held_out.BENIGN, ()),
}
THEFTS = frozenset(kind for suite in SUITES.values() for kind in suite.thefts)
KINDS = {kind.__name__: kind for suite in SUITES.values() for kind in suite.benign + suite.thefts}
