"""The conversion of any mix of logs and tables into one readings file."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rssi_common.errors import UserError
from rssi_common.readings import INTERIOR, Readings, write_readings
from rssi_common.tables.columns import region_spelling
from rssi_common.tables.layout import find_layout
from rssi_common.tables.table import Table
from rssi_common.tables.text import open_text
from rssi_guard.importing import grammars
from rssi_guard.importing.anchors import AnchorColumns
from rssi_guard.importing.headers import any_header, headerless_layout
from rssi_guard.importing.logs import LogReader, best_grammar
from rssi_guard.importing.plausibility import PlausibilityCheck
from rssi_guard.importing.spool import Spool
from rssi_guard.importing.state import ImportOptions, ImportState, InputFile
from rssi_guard.importing.tables import TableReader
from rssi_guard.importing.terminal import is_netassist

HEAD_LINES = 1000
PAPER_REGIONS = (INTERIOR, 'left', 'right', 'rear')
_NUMBERED = re.compile(r'(\d+)([.,]0+)?')


class ImportSummary(NamedTuple):
    """The counts of what was read and written."""

    line_counts: list[str]  # what became of each file's lines
    rounds: int
    points: int
    heard: dict[str, int]  # rounds, by anchor


def convert(
    files: Sequence[tuple[Path, str]], out: IO[bytes], options: ImportOptions
) -> ImportSummary:
    """Convert (file, region) pairs. Nothing is written until the whole result has been checked."""
    paths, sources = [path for path, _ in files], []
    with TemporaryDirectory(prefix='rssi-guard-') as folder:
        state = ImportState(options, Spool(Path(folder)))
        for (path, region), label in zip(files, _labels(paths), strict=True):
            sources.append(InputFile(path, label, len(files) == 1, region, len(state.points)))
            _read(sources[-1], state)
        try:
            columns = state.transmitters.columns(options.anchors)
            regions = _rename(state.regions.seen, options.regions)
        except UserError as error:
            others = ' and the others' if paths[1:] else ''
            raise UserError(f'{paths[0]}{others}: {error}') from None
        rounds, points, last, heard = 0, 0, '', np.zeros(len(columns.names), int)
        check = PlausibilityCheck(sources, options)
        with open(Path(folder, 'readings.csv'), 'w+b', buffering=0) as draft:
            for block, point in _blocks(state, columns, regions):
                check.add(block, point)
                write_readings(draft, block, header=not rounds)
                rounds += len(block.point)
                points += len(block.points) - (block.points[0] == last)
                last = block.points[-1]
                heard += np.isfinite(block.rssi).sum(axis=0)
            check.finish()
            draft.seek(0)
            shutil.copyfileobj(draft, out)
    by_anchor = dict(zip(columns.names, heard.tolist(), strict=True))
    return ImportSummary(state.line_counts, rounds, points, by_anchor)


def _labels(paths: list[Path]) -> list[str]:
    """Name each file as briefly as tells it from the others."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    shared = os.path.commonpath([path.parent for path in whole])
    relative = [path.relative_to(shared) for path in whole]
    for labels in ([path.parent / path.stem for path in relative], relative):
        if len(set(labels)) == len(paths):
            return [os.fsencode(label).decode() for label in labels]
    raise UserError(f'{next(path for path in whole if whole.count(path) > 1)} is given twice')


def _read(source: InputFile, state: ImportState) -> None:
    """Tell a file's kind from its first lines, and read it."""
    with open_text(source.path, is_log=True) as file:
        head = file.peek(HEAD_LINES)
        grammar, layout = best_grammar(head), None
        if grammar is not grammars.scans and not any(map(is_netassist, head)):
            layout = find_layout(head, any_header(head)) or headerless_layout(head)
        if layout or not grammar:
            file.require_text()
        if layout:
            TableReader(source, state, Table(file, layout)).read()
        elif grammar:
            source.is_log = True
            LogReader(source, state).read(file, grammar, head)
        else:
            raise UserError(
                f'{source.path}, line 1: found no readings in the first {HEAD_LINES} lines; '
                'expected a CSV table, +CWLAP lines, Arduino scans, or lines such as -47,-52,-60'
            )


def _rename(found: Sequence[str], names: Mapping[str, str]) -> tuple[str, ...]:
    """Return the regions' new names. Numbers need one: a wrong guess would guard the street."""
    plain = [numbered[1] if (numbered := _NUMBERED.fullmatch(name)) else name for name in found]
    names = {region_spelling(old): region_spelling(new) for old, new in names.items()}
    numbers = sorted({name for name in plain if _NUMBERED.fullmatch(name)}, key=float)
    if unnamed := [number for number in numbers if number not in names]:
        example = ','.join(map('='.join, zip(numbers, PAPER_REGIONS, strict=False)))
        raise UserError(
            f'the regions {", ".join(unnamed[:10])} are numbers, so say what they mean; '
            f"if they are in the paper's order, add --regions {example}"
        )
    return tuple(names.get(name, name) for name in plain)


def _blocks(
    state: ImportState, columns: AnchorColumns, regions: tuple[str, ...]
) -> Iterator[tuple[Readings, NDArray[np.int32]]]:
    """Yield the rounds with long points cut into numbered ones, and each round's uncut point."""
    size = np.full(len(state.points), state.options.split or 0)
    size[state.row_by_row] = state.options.split or 1
    done = np.zeros(len(state.points), int)
    rounds = state.spool.rounds(columns.of_transmitter, len(columns.names))
    for point, time_s, region, rssi in rounds:
        place = done[point] + np.arange(len(point)) - np.searchsorted(point, point)
        done[point] = place + 1
        part = np.where(size[point] > 0, place // np.maximum(size[point], 1) + 1, 0)
        first = (np.diff(point, prepend=-1) != 0) | (np.diff(part, prepend=-1) != 0)
        names = tuple(
            f'{state.points[whole]} #{number}' if number else state.points[whole]
            for whole, number in zip(point[first].tolist(), part[first].tolist(), strict=True)
        )
        index = (first.cumsum() - 1).astype(np.int32)
        yield Readings(columns.names, names, regions, index, time_s, region, rssi), point
