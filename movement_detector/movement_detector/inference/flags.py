"""What the evidence says about one round, before arming, silence and latching come into it."""

from enum import IntFlag


class DetectionFlag(IntFlag):
    """Several can hold at once. With none set, nothing is known."""

    INSIDE = 1  # positively inside
    OUTSIDE = 2
    SHIELDED = 4  # every signal has dropped, as in a shielding bag
    DOUBTFUL = 8  # it may be inside or outside
    HANDLED = 16  # it is being moved
    UNKNOWN = 32  # unlike anything surveyed
    FROZEN = 64  # the tag repeats itself, so its readings say nothing
