"""A reader for a log of scans, as a terminal program saved it."""

import logging
import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from rssi_common.readings import NOT_HEARD_DBM, WEAKEST_DBM
from rssi_common.tables.cells import NO_NAME
from rssi_common.tables.text import NOT_TEXT, TextFile, line_error
from rssi_common.words import counted
from rssi_guard.importing import grammars
from rssi_guard.importing.grammars import Grammar, ParsedLine
from rssi_guard.importing.spool import NO_ANCHOR
from rssi_guard.importing.state import ImportState, InputFile
from rssi_guard.importing.terminal import Fragment, TimeStamps, fragments, parse_lines

BATCH_READINGS = 50_000
_POSSIBLE_READING = re.compile(r'\+CWLAP:|\]# *RECV|(?:^|[(,;|:=\s])-\d\d\b')
_LABELLED = re.compile(r'\s*([^:=]+?)\s*[:=]\s*([^:=]*?)\s*')
_NAME_ALONE = re.compile(r'\s*(?:[BE]?SS(?:ID)?\b|(?:name|device|address|mac|network) ?[:=])', re.I)
_DAMAGED = 'the line is damaged, or of another kind than the rest'
_ENCODING = 'the line is not UTF-8 text; if you need its readings, save the log as UTF-8'
_NAME_APART = "each reading needs its anchor's name on the same line"


def best_grammar(head: list[str]) -> Grammar | None:
    """Return the grammar that finds the most readings in a file's first lines, if any does."""
    parts = list(fragments(head, TimeStamps('')))
    rows = (grammars.any_row(part.text.strip(' \r')) for part in parts)
    widths = Counter(len(line.heard) for line in rows if line)
    usual = sorted(widths, key=lambda width: width * widths[width])[-3:]
    found = {
        grammar: sum(len(line.heard) for _, line in parse_lines(parts, grammar) if line)
        for grammar in (grammars.scans, grammars.pairs, *map(grammars.rows, usual))
    }
    best = max(found, key=found.__getitem__)
    return best if found[best] else None


def _cut_names(head: list[str]) -> dict[str, list[str]]:
    """Return what is left of each usual name without its first letters, with the whole names."""
    parsed = parse_lines(fragments(head, TimeStamps('')), grammars.pairs)
    lines = [[name for name, _, _ in line.heard] for _, line in parsed if line]
    counts, whole = Counter(chain(*lines)), {name for names in lines for name in names[1:]}
    cut = defaultdict(list)
    for name, count in counts.items():
        for end in {name[start:].strip() for start in range(1, len(name))} - whole:
            if not name.isdigit() and counts[end] <= max(count / 10, 1):
                cut[end].append(name)
    return dict(cut)


@dataclass
class _ScanState:
    """The progress of one tag's scans."""

    point: int
    scan: int = -1
    open: bool = False
    delimited: bool = False  # whether the log marks where its scans begin or end
    place: int = 0
    heard: set[int] = field(default_factory=set)


class LogReader:
    """One pass over a log, which counts every line. Each sender or named tag becomes a point."""

    def __init__(self, source: InputFile, state: ImportState) -> None:
        self._source, self._state = source, state
        self._region = state.regions.index(source.region)
        self._unheard = NOT_HEARD_DBM, state.options.unheard
        self._time_stamps = TimeStamps(str(source.path))
        self._tags: dict[str, _ScanState] = {}
        self._batch: list[tuple[int, int, int, int, float]] = []
        self._names: set[str] = set()  # of the anchors, in a log of names and readings
        self._cut: dict[str, list[str]] = {}  # see `_cut_names`
        self._with_readings = self._markers = self._names_alone = self._not_text = 0  # lines
        self._left_out = Counter[str]()  # lines by cause; '' for those without any reading
        self._first: dict[str, Fragment] = {}  # likewise

    def read(self, file: TextFile, grammar: Grammar, head: list[str]) -> None:
        """Add the log's readings to the import, and say what became of its lines."""
        if grammar is grammars.pairs:
            asked = {source for _, source in self._state.options.anchors}
            self._cut = {end: names for end, names in _cut_names(head).items() if end not in asked}
        for fragment, line in parse_lines(fragments(file.lines(), self._time_stamps), grammar):
            problem = self._problem(line) if line else ''
            if line and not problem:
                self._with_readings += bool(line.heard)
                self._markers += not line.heard
                self._add_line(fragment, line)
                if grammar is grammars.pairs:
                    self._names.update(name for name, _, _ in line.heard)
            elif fragment.text.strip():
                self._count_other(fragment, problem)
            if len(self._batch) >= BATCH_READINGS:
                self._flush()
        self._flush()
        scans = sum(tag.scan + 1 for tag in self._tags.values())
        if self._names and self._names_alone >= max(scans / 2, 2):
            raise line_error(file.path, self._first[_NAME_APART].line, _NAME_APART)
        self._report_counts()
        if len(self._names) == 1 and not self._state.options.anchors:
            cause = 'every reading has the same name; if that is one anchor, give it with --anchors'
            raise line_error(file.path, 1, cause)

    def _count_other(self, fragment: Fragment, problem: str) -> None:
        """Count a line that gives no reading."""
        labelled = _LABELLED.fullmatch(fragment.text)
        names = self._cut.get(labelled[1], self._names & {labelled[1]}) if labelled else ()
        if not fragment.is_text:
            if not _POSSIBLE_READING.search(fragment.text):
                self._not_text += 1
                self._first.setdefault(NOT_TEXT, fragment)
                return
            problem = _ENCODING
        elif labelled and len(names) == 1:
            # The anchor keeps its turn, or its next reading would join this round.
            self._add_line(fragment, ParsedLine(((min(names), '', NOT_HEARD_DBM),)))
            if labelled[2].lower() in (*NO_NAME, f'{self._state.options.unheard:g}'):
                self._with_readings += 1
                return
            problem = problem or _DAMAGED
        elif fragment.damaged or _POSSIBLE_READING.search(fragment.text):
            problem = problem or _DAMAGED
        elif _NAME_ALONE.match(fragment.text):
            self._names_alone += 1
            self._first.setdefault(_NAME_APART, fragment)
        self._left_out[problem] += 1
        self._first.setdefault(problem, fragment)

    def _report_counts(self) -> None:
        """Report the lines that were left out, and refuse a log that is not mostly understood."""
        path, other = self._source.path, self._left_out.pop('', 0)
        left_out = self._left_out.total()
        for cause, count in self._left_out.most_common():
            first = self._first[cause]
            message = f'{cause}: {first.text.lstrip(NOT_TEXT).strip()[:60]!r}'
            if left_out >= self._with_readings:
                share = f'{left_out} of {self._with_readings + left_out} lines with readings'
                raise line_error(path, first.line, f'{message}; {share} cannot be used')
            warning = '%s, line %d: %s; left out %d like this'
            logging.getLogger(__name__).warning(warning, path, first.line, message, count)
        if self._not_text:
            warning = '%s, line %d: the line is not UTF-8 text; left out %d like this'
            line = self._first[NOT_TEXT].line
            logging.getLogger(__name__).warning(warning, path, line, self._not_text)
        example = f' (the first is line {self._first[""].line})' if other else ''
        self._state.line_counts.append(
            f'{path}: {counted(self._with_readings, "line")} with readings, {self._markers} that '
            f'begin or end a scan, {other} of other text{example}, '
            f'{left_out + self._not_text} left out.'
        )

    def _problem(self, line: ParsedLine) -> str:
        """Return why a name or a number in this line is wrong. Then all of it is in doubt."""
        if line.heard and line.heard[0][0] in self._cut:
            return _DAMAGED
        for name, address, dbm in line.heard:
            if WEAKEST_DBM <= dbm < 0 or dbm in self._unheard:
                continue
            if self._state.options.wants(name, address):
                problem = 'is positive' if dbm > 0 else f'is not between {WEAKEST_DBM} and -1 dBm'
                return f'a reading {problem} (see --unheard and --anchors)'
        return ''

    def _add_line(self, fragment: Fragment, line: ParsedLine) -> None:
        name = line.tag or fragment.sender
        if name not in self._tags:
            if not (line.heard or line.opens):
                return
            own_name = name if self._tags or line.tag else ''
            self._tags[name] = _ScanState(self._state.new_point(self._source, own_name))
        tag = self._tags[name]
        tag.delimited |= line.opens or line.closes
        if line.opens or 0 < line.place <= tag.place:
            self._begin_scan(tag, fragment)
        tag.place = line.place
        for network, address, dbm in line.heard:
            anchor = self._state.transmitters.index(network, address)
            # Two networks may share a name, so a name that comes again need not begin a scan.
            again = anchor in tag.heard and not line.place and (address or not tag.delimited)
            if again or not tag.open:
                self._begin_scan(tag, fragment)
            if anchor not in tag.heard:
                tag.heard.add(anchor)
                if WEAKEST_DBM <= dbm < 0 and dbm not in self._unheard:
                    self._batch.append((tag.point, tag.scan, fragment.stamp, anchor, dbm))
            elif network:
                message = '%s, line %d: a network is listed twice in one scan; the first is kept'
                if self._first.setdefault(message, fragment) is fragment:
                    logging.getLogger(__name__).warning(message, self._source.path, fragment.line)
        if line.closes:
            tag.open = False

    def _begin_scan(self, tag: _ScanState, fragment: Fragment) -> None:
        tag.scan, tag.open, tag.heard = tag.scan + 1, True, set()
        self._batch.append((tag.point, tag.scan, fragment.stamp, NO_ANCHOR, math.nan))

    def _flush(self) -> None:
        point, scan, stamp, anchor, dbm = np.array(self._batch).reshape(-1, 5).T
        counted_s = np.round(scan * (self._state.options.round_s or math.nan), 6)
        self._state.spool.add(
            point=point,
            order=scan,
            span=0,
            time_s=np.where(stamp > 0, self._time_stamps.seconds(stamp.astype(int)), counted_s),
            region=self._region,
            anchor=anchor,
            dbm=dbm,
        )
        self._batch.clear()
