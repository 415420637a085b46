"""Notice a sill anchor that is much weaker than surveyed, as under mud or foil.

Its level inside depends much on a package's place, so each tag gives only some evidence.
"""

from collections.abc import Sequence

import numpy as np

from movement_detector.inference.features import AnchorStatistics
from movement_detector.inference.mlp import Floats
from movement_detector.inference.recursive import Flags

# A tag's level is very weak, weak or neither: by how far it is below the survey, or else by the
# share of rounds that hear it.
_VERY_WEAK_DB, _WEAK_DB = -18, -12
_VERY_WEAK_SHARE, _WEAK_SHARE = 0.02, 0.5
# How much likelier each of those is under 13 dB of mud than without, in simulated vehicles A and B.
_LOG_RATIOS = np.log([16, 3, 0.2])
_SURE = np.log(10)
# Above the floor, in the survey and for one tag. Much of the box never hears a fainter anchor.
_SURVEYED_DB, _AUDIBLE_DB = 6, 4


def weak_sill_anchors(statistics: AnchorStatistics, levels_db: Floats, shares: Floats) -> Flags:
    """Judge each anchor by L tags inside: their dB from the survey, and shares heard [A, L]."""
    # A cage or a weak tag lowers every anchor, so those in the box set what to expect.
    common_db = np.average(levels_db, axis=0, weights=statistics.weight).clip(max=0)
    audible = statistics.centre[:, None] + common_db > statistics.floor + _AUDIBLE_DB
    audible &= shares.any(axis=0)  # a tag with no round since the model was loaded
    own_db = levels_db - common_db
    very_weak = (shares < _VERY_WEAK_SHARE) | (own_db < _VERY_WEAK_DB)
    weak = (shares < _WEAK_SHARE) | (own_db < _WEAK_DB)
    evidence = np.select([very_weak, weak], [*_LOG_RATIOS[:2]], _LOG_RATIOS[2]) * audible
    judged = statistics.at_sill & (statistics.centre > statistics.floor + _SURVEYED_DB)
    return judged & (evidence.sum(axis=1) > _SURE)


def sill_advice(weak: Sequence[str]) -> str:
    """Return what `arm` adds to its answer. It never refuses for this, since it may be wrong."""
    if not weak:
        return ''
    return (
        f'. Check under the sill: {", ".join(weak)} has been much weaker than surveyed. '
        'Dirt or a cover there delays the alarm'
    )
