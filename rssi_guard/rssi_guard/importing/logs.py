"""Read a log of scans, as a terminal program saved it."""

import logging
import math
import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from rssi_common.readings import NOT_HEARD_DBM, WEAKEST_DBM
from rssi_common.tables.text import TextFile
from rssi_guard.importing import grammars
from rssi_guard.importing.grammars import Grammar, Said
from rssi_guard.importing.intake import Intake, Source
from rssi_guard.importing.spool import NO_ANCHOR
from rssi_guard.importing.terminal import Piece, pieces, understood

BATCH_READINGS = 20_000
_LIKE_A_READING = re.compile(r'\+CWLAP:|[(,;|:\s]-\d\d\b|^-\d\d\b')


def best_grammar(head: list[str]) -> Grammar | None:
    """Return the grammar that finds the most readings in a file's first lines, if any does."""
    parts = list(pieces(head))
    rows = (grammars.any_row(part.text.strip(' \r')) for part in parts)
    widths = Counter(len(said.heard) for said in rows if said)
    usual = sorted(widths, key=lambda width: width * widths[width])[-3:]
    found = {
        grammar: sum(len(said.heard) for _, said in understood(parts, grammar) if said)
        for grammar in (grammars.scans, grammars.pairs, *map(grammars.rows, usual))
    }
    best = max(found, key=found.__getitem__)
    return best if found[best] else None


@dataclass
class _Tag:
    """Where one tag's scans have got to."""

    point: int
    scan: int = -1
    time_s: float = math.nan
    open: bool = False
    delimited: bool = False  # whether the log marks where its scans begin or end
    place: int = 0
    heard: set[int] = field(default_factory=set)


class LogReader:
    """One pass over a log. Each sender, or each named tag, becomes a point."""

    def __init__(self, source: Source, intake: Intake) -> None:
        self._source, self._intake = source, intake
        self._region = intake.regions.index(source.region)
        self._tags: dict[str, _Tag] = {}
        self._batch: list[tuple[int, int, float, int, float]] = []
        self._kept = 0
        self._skipped: dict[str, tuple[int, int]] = {}  # how often, and the first line, by cause

    def read(self, file: TextFile, grammar: Grammar) -> None:
        """Add the log's readings to the intake, and say what had to be left out."""
        for piece, said in understood(pieces(file.bare_lines()), grammar):
            if said:
                self._take(piece, said)
            elif _LIKE_A_READING.search(piece.text):
                self._skip(piece, 'the line is damaged, or of another kind than the rest')
            if len(self._batch) >= BATCH_READINGS:
                self._flush()
        self._flush()
        for cause, (count, line) in self._skipped.items():
            if not self._kept:
                raise file.error(line, cause)
            message = '%s, line %d: %s; left out %d like this'
            logging.getLogger(__name__).warning(message, file.path, line, cause, count)

    def _take(self, piece: Piece, said: Said) -> None:
        name = said.tag or piece.sender
        if name not in self._tags:
            if not (said.heard or said.opens):
                return
            own_name = name if self._tags or said.tag else ''
            self._tags[name] = _Tag(self._intake.new_point(self._source, own_name))
        tag = self._tags[name]
        tag.delimited |= said.opens or said.closes
        if said.opens or 0 < said.place <= tag.place:
            self._begin(tag, piece)
        tag.place = said.place
        for network, address, dbm in said.heard:
            anchor = self._intake.transmitters.index(network, address)
            # Two networks may share a name, so a name that comes again need not begin a scan.
            again = anchor in tag.heard and not said.place and (address or not tag.delimited)
            if again or not tag.open:
                self._begin(tag, piece)
            if anchor not in tag.heard:
                tag.heard.add(anchor)
                self._keep(tag, piece, anchor, dbm)
            elif network:
                self._skip(piece, 'a network is listed twice in one scan; the first is kept')
        if said.closes:
            tag.open = False

    def _begin(self, tag: _Tag, piece: Piece) -> None:
        tag.scan += 1
        tag.open, tag.heard, tag.time_s = True, set(), piece.time_s
        if math.isnan(tag.time_s) and self._source.round_s:
            tag.time_s = round(tag.scan * self._source.round_s, 6)
        self._batch.append((tag.point, tag.scan, tag.time_s, NO_ANCHOR, math.nan))

    def _keep(self, tag: _Tag, piece: Piece, anchor: int, dbm: float) -> None:
        if WEAKEST_DBM <= dbm < 0:
            time_s = tag.time_s if math.isnan(piece.time_s) else piece.time_s
            self._batch.append((tag.point, tag.scan, time_s, anchor, dbm))
            self._kept += 1
        elif dbm > 0:
            self._skip(piece, 'a reading is positive, but RSSI in dBm is negative')
        elif dbm != NOT_HEARD_DBM:
            self._skip(piece, f'a reading is not between {WEAKEST_DBM} and -1 dBm')

    def _skip(self, piece: Piece, cause: str) -> None:
        count, line = self._skipped.get(cause, (0, piece.number))
        self._skipped[cause] = count + 1, line

    def _flush(self) -> None:
        point, scan, time_s, anchor, dbm = np.array(self._batch).reshape(-1, 5).T
        self._intake.spool.add(
            point=point,
            order=scan,
            span=0,
            time_s=time_s,
            region=self._region,
            anchor=anchor,
            dbm=dbm,
        )
        self._batch.clear()
