"""The reader of the small JSON files that we store, each of which states its version."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rssi_common.errors import UserError

# What parsing JSON of the wrong shape, or picking it apart, can raise.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


class DamagedFileError(UserError):
    """A stored file that is malformed, as opposed to one from a newer release."""


@contextmanager
def versioned_json(
    path: Path, content: bytes, version: int, damaged: str, oldest: int = 0
) -> Iterator[Any]:
    """Yield what a file holds. Refuse the file of a newer release with a UserError.

    If the file, or what the block reads from it, is malformed, raise DamagedFileError with the
    text `damaged`. With `oldest`, versions from that one on are read too.
    """
    try:
        stored = json.loads(content)
        if stored['version'] > version:
            raise UserError(
                f'{path}: from a newer release of rssi-guard. This one reads only version {version}'
            )
        if stored['version'] not in range(oldest or version, version + 1):
            raise ValueError
        yield stored
    except MALFORMED:  # its message could quote a secret
        raise DamagedFileError(f'{path}: {damaged}') from None
