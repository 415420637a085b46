"""Our release and MicroPython's, since a new radio library can shift every reading."""

import sys

RELEASE = 1  # raise it with any change to how a board transmits or measures
FIRMWARE = '{}-micropython-{}.{}.{}'.format(RELEASE, *sys.implementation.version[:3])
