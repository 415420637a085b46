"""Our release and MicroPython's, since a new radio library can shift every reading."""

import sys

RELEASE = 1  # raise it only with a change that can shift a reading: users must then survey again
FIRMWARE = '{}-micropython-{}.{}.{}'.format(RELEASE, *sys.implementation.version[:3])
