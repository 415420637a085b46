"""Files in the keys folder, which are for their owner alone, and their last good copies.

Such a file is JSON with groups of named entries. Its copy never keeps an entry that was removed
from the file, so a revoked key or a removed operator cannot come back through it.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.last_good import copy_of
from rssi_common.storage import lock_folder, write_atomic
from rssi_common.versioned import MALFORMED
from rssi_common.yaml_file import check_size, read_bounded


def if_private(path: Path) -> Path:
    """Return the path of a file that holds a secret, unless others can read it too."""
    if path.stat().st_mode & 0o077:
        raise UserError(f'{path}: other users have access to this secret. Run: chmod 600 {path}')
    return path


def read_private(path: Path) -> bytes:
    """Return the content of such a file."""
    return read_bounded(if_private(path))


@contextmanager
def changing_secrets(folder: Path, busy: str = '') -> Iterator[None]:
    """Hold the keys folder from reading a file to saving it. `busy` is as for `lock_folder`."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = lock_folder(folder, busy)
    try:
        yield
    finally:
        os.close(descriptor)


def save_secrets(path: Path, content: bytes) -> None:
    """Replace a file. What it loses leaves the copy first, in case the power fails in between."""
    check_size(path, content)
    if (copy := copy_of(path)).exists():
        kept = copy.read_bytes()
        if (left := common_entries(kept, content)) != kept:
            write_atomic(copy, left, private=True)
    write_atomic(path, content, private=True)


def read_copy(path: Path) -> bytes | None:
    """Return the copy of a file, without the entries that were taken out of the file by hand."""
    try:
        kept = read_bounded(copy_of(path))
    except (UserError, OSError):
        return None
    with suppress(UserError, OSError):
        return common_entries(kept, read_bounded(path))
    return kept


def common_entries(kept: bytes, other: bytes) -> bytes:
    """Return `kept` without the entries that `other` lacks or has changed, if both are readable."""
    with suppress(*MALFORMED):
        stored, others = json.loads(kept), json.loads(other)
        left = {
            group: {
                name: entry for name, entry in entries.items() if others[group].get(name) == entry
            }
            for group, entries in stored.items()
            if isinstance(entries, dict)
        }
        if stored | left != stored:
            return json.dumps(stored | left, indent=1).encode()
    return kept
