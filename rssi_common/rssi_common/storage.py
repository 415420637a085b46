"""Atomic writes and file locks. A power cut leaves the old content or the new, never a mix."""

import fcntl
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from rssi_common.errors import UserError


def sync_folder(folder: Path) -> None:
    """Make the creation or renaming of a file in this folder survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def lock_folder(folder: Path, busy: str = '') -> int:
    """Return a descriptor that holds a folder until it is closed.

    If another holds it, raise `busy` as a UserError, or without that wait for it.
    """
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (fcntl.LOCK_NB if busy else 0))
    except BlockingIOError:
        os.close(descriptor)
        raise UserError(busy) from None
    return descriptor


@contextmanager
def locked_file(path: Path) -> Iterator[None]:
    """Wait for whoever else is changing a file, and hold it until it has been replaced."""
    while True:
        with open(path, 'rb') as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):  # else it was just replaced
                yield
                return


def file_version(path: Path) -> tuple[int, ...] | None:
    """Return a value that changes with a file's content, mode or owner. None if it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size, status.st_mode


def drafts_in(folder: Path, name: str = '') -> Iterator[Path]:
    """Yield what a crash left of `replacing`, for the file of this name or for any."""
    return folder.glob(f'.{name}.*.draft' if name else '.*.draft')


@contextmanager
def replacing(path: str | Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():  # such as /dev/stdout
        with open(path, 'wb') as stream:
            yield stream
        return
    target = Path(path).resolve()
    target.parent.mkdir(mode=0o700 if private else 0o777, parents=True, exist_ok=True)
    draft = target.with_name(f'.{target.name}.{secrets.token_hex(4)}.draft')
    try:
        with open(draft, 'xb', opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            _copy_permissions(target, file.fileno(), private)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    sync_folder(target.parent)


def _copy_permissions(target: Path, descriptor: int, private: bool) -> None:
    """Keep a file's mode and owner, so that an edit under sudo does not lock the service out."""
    original = (target if target.exists() else target.parent).stat()
    if target.exists() and not private:
        os.fchmod(descriptor, stat.S_IMODE(original.st_mode))
    if os.geteuid() == 0 and (private or target.exists()):
        with suppress(PermissionError):  # a file system without owners
            os.fchown(descriptor, original.st_uid, original.st_gid)


def write_atomic(path: str | Path, data: bytes, *, private: bool = False) -> None:
    """Replace a file's content in one step. A private file is for its owner alone."""
    with replacing(path, private=private) as file:
        file.write(data)
