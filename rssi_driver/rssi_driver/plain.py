"""The paper's unauthenticated lines: `tag1,-47,-52,-200,...`, with the anchors in their order."""

import re
from collections.abc import Collection

from rssi_common.readings import NOT_HEARD_DBM
from rssi_driver.wire import ProtocolError

MAX_LINE_BYTES = 1000
_SEPARATOR = re.compile(r'\s*[,;]\s*|\s+')
_NUMBER = re.compile(r'[-+]?\d{1,3}(\.\d+)?')


def parse_plain(line: bytes, tags: Collection[str], anchors: int) -> tuple[str, list[float]]:
    """Return the tag and its readings. The name may be left out if there is only one such tag."""
    if len(line) > MAX_LINE_BYTES or not line.isascii():
        raise ProtocolError('a line that is not text')
    cells = _SEPARATOR.split(line.decode().strip())
    if len(cells) == anchors and len(tags) == 1 and cells[0] not in tags:
        cells = [*tags, *cells]
    if len(cells) != anchors + 1 or cells[0] not in tags:
        raise ProtocolError(f'a line that is not the name of a plain tag and {anchors} readings')
    if not all(_NUMBER.fullmatch(cell) for cell in cells[1:] if cell):
        raise ProtocolError('a reading that is not a number')
    return cells[0], [float(cell or NOT_HEARD_DBM) for cell in cells[1:]]
