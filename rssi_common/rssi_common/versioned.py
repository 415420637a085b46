"""Read the small JSON files that we store, each of which states its version."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rssi_common.errors import UserError

# What parsing JSON of the wrong shape, or picking it apart, can raise.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


@contextmanager
def versioned_json(path: Path, content: bytes, version: int, damaged: str) -> Iterator[Any]:
    """Yield what a file holds. If it, or what the block wants of it, is malformed: `damaged`."""
    try:
        stored = json.loads(content)
        if stored['version'] != version:
            raise UserError(f'{path}: not version {version}, and this release reads no other')
        yield stored
    except MALFORMED:
        raise UserError(f'{path}: {damaged}') from None  # the cause's message could quote a secret
