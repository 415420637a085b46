"""Write the last good copies, which `rssi_common.last_good` reads."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.last_good import copy_of
from rssi_common.secret_file import changing_secrets, if_private
from rssi_common.storage import drafts_in, file_version, sync_folder, write_atomic


@dataclass(frozen=True)
class LastGoodCopies:
    """The copies that should be on the disk. Content of None means no file."""

    files: Mapping[Path, bytes | None]  # by the place of the copy
    secrets: Mapping[Path, bytes | None]  # by the place of the original
    versions: Mapping[Path, object]  # of those originals, when they were read
    marker: Path
    in_custody: bool
    shipment: tuple[Path, bytes | None]

    def write(self) -> bool:
        """Write what differs. Return False if a command was in the way, and some of it is left."""
        if not self.in_custody and self.marker.exists():
            self.marker.unlink()
            sync_folder(self.marker.parent)
        for copy, content in self.files.items():
            _write(copy, content)
        done = [self._write_secret(path) for path in self.secrets]
        if self.in_custody and not self.marker.exists():  # so it never names older copies
            self.marker.touch()
            sync_folder(self.marker.parent)
        _write(*self.shipment)  # it is new on each trip, so a full disk must stop nothing else
        return all(done)

    def _write_secret(self, path: Path) -> bool:
        if not path.parent.is_dir() or _holds(copy_of(path), self.secrets[path]):
            return True
        with suppress(UserError), changing_secrets(path.parent, busy='in use'):
            if file_version(path) == self.versions[path]:  # or we could undo a revocation
                _write(copy_of(path), self.secrets[path])
                return True
        return False


def _holds(copy: Path, content: bytes | None) -> bool:
    with suppress(UserError, OSError):
        return if_private(copy).read_bytes() == content
    return content is None and not copy.exists()


def _write(copy: Path, content: bytes | None) -> None:
    if _holds(copy, content):
        return
    for draft in drafts_in(copy.parent, copy.name):
        draft.unlink()
    if content is None:
        copy.unlink()
    else:
        write_atomic(copy, content, private=True)
