"""What a visitor can make happen in the simulated truck. The page has a button for each."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Play:
    """One button. It calls the World's method of the same name, unless the demo has its own."""

    label: str
    subject: Literal['package', 'anchor', 'vehicle']
    description: str  # with {} for the subject's name


PLAYS = {
    'steal': Play('Steal', 'package', 'A thief opens the doors and carries off {}.'),
    'bag': Play('Bag', 'package', 'A thief wraps {} in shielding.'),
    'restack': Play('Restack', 'package', 'The crew moves {} within the box.'),
    'put_back': Play('Put back', 'package', 'The crew puts {} back.'),
    'empty': Play('Empty', 'package', 'A thief takes the source out of {}, and leaves its tag.'),
    'refill': Play('Refill', 'package', 'The source is back in {}.'),
    'kill_anchor': Play('Kill anchor', 'anchor', 'Anchor {} dies.'),
    'revive_anchor': Play('Revive', 'anchor', 'Anchor {} comes back.'),
    'leave_route': Play('Drive off the route', 'vehicle', 'The truck drives down a side road.'),
    'rejoin_route': Play('Drive back', 'vehicle', 'The truck drives back to its route.'),
}
