"""The file beside a mirrored journal that says whom the control centre told of a loss."""

import json
from contextlib import suppress
from pathlib import Path

from rssi_common import journal
from rssi_common.errors import UserError
from rssi_common.versioned import MALFORMED

FILE_NAME = 'notifications.jsonl'
VERSION = 1


def append(folder: Path, stamp: float, contact: str, incident: int) -> None:
    """Record that a contact was reached."""
    told = {'version': VERSION, 'stamp': stamp, 'contact': contact, 'incident': incident}
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(folder / FILE_NAME, 'a') as file:
        print(json.dumps(told), file=file)


def first_told(folder: Path, since: float, until: float) -> dict[str, float]:
    """Return when each contact was first reached between these stamps."""
    path, told = folder / FILE_NAME, dict[str, float]()
    for line in journal.read_lines(path, 0) if path.exists() else ():
        with suppress(*MALFORMED):  # a line that a crash tore
            record = json.loads(line)
            if record['version'] > VERSION:
                raise UserError(f'{path} is from a newer release: upgrade rssi-guard')
            if since <= record['stamp'] <= until:
                told.setdefault(str(record['contact']), float(record['stamp']))
    return told
