"""Read any mix of logs and tables, and write one readings file."""

import io
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np

from rssi_common.errors import UserError
from rssi_common.readings import INTERIOR, Readings, write_readings
from rssi_common.tables.columns import region_spelling
from rssi_common.tables.layout import find_layout, search_layout
from rssi_common.tables.table import Table
from rssi_common.tables.text import open_text
from rssi_guard.importing import grammars
from rssi_guard.importing.anchors import Columns
from rssi_guard.importing.headers import any_header, headerless_layout
from rssi_guard.importing.intake import Intake, Source
from rssi_guard.importing.logs import LogReader, best_grammar
from rssi_guard.importing.spool import Spool
from rssi_guard.importing.tables import TableReader
from rssi_guard.importing.terminal import is_netassist

HEAD_LINES = 1000
PAPER_REGIONS = (INTERIOR, 'left', 'right', 'rear')
_NUMBERED = re.compile(r'(\d+)([.,]0+)?')


@dataclass(frozen=True)
class Choices:
    """What the files themselves cannot say."""

    anchors: Sequence[tuple[str, str]] = ()  # (column, name or address); all if empty
    regions: Mapping[str, str] = field(default_factory=dict)  # new names, by the file's
    split: int | None = None  # rounds in each point
    round_s: float | None = None


@dataclass(frozen=True)
class Summary:
    """What was written."""

    rounds: int
    points: int
    heard: dict[str, int]  # rounds, by anchor


def convert(files: Sequence[tuple[Path, str]], out: IO[bytes], choices: Choices) -> Summary:
    """Convert (file, region) pairs. Nothing is written until all of them have been read."""
    paths = [path for path, _ in files]
    with TemporaryDirectory(prefix='rssi-guard-') as folder:
        intake = Intake(Spool(Path(folder)))
        for (path, region), label in zip(files, _labels(paths), strict=True):
            _read(Source(path, label, len(files) == 1, region, choices.round_s), intake)
        try:
            columns = intake.transmitters.columns(choices.anchors)
            regions = _rename(intake.regions.seen, choices.regions)
        except UserError as error:
            others = ' and the others' if paths[1:] else ''
            raise UserError(f'{paths[0]}{others}: {error}') from None
        rounds, points, last, heard = 0, 0, '', np.zeros(len(columns.names), int)
        for block in _blocks(intake, columns, regions, choices.split):
            write_readings(text := io.BytesIO(), block, header=not rounds)
            out.write(text.getvalue())  # polars would not report a closed pipe as one
            rounds += len(block.point)
            points, last = points + len(block.points) - (block.points[0] == last), block.points[-1]
            heard += np.isfinite(block.rssi).sum(axis=0)
    return Summary(rounds, points, dict(zip(columns.names, heard.tolist(), strict=True)))


def _labels(paths: list[Path]) -> list[str]:
    """Name each file as briefly as tells it from the others."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    shared = os.path.commonpath([path.parent for path in whole])
    relative = [path.relative_to(shared) for path in whole]
    for labels in ([path.parent / path.stem for path in relative], relative):
        if len(set(labels)) == len(paths):
            return [os.fsencode(label).decode(errors='backslashreplace') for label in labels]
    raise UserError(f'{next(path for path in whole if whole.count(path) > 1)} is given twice')


def _read(source: Source, intake: Intake) -> None:
    """Tell a file's kind from its first lines, and read it."""
    if source.path.exists() and not source.path.is_file():
        raise UserError(f'{source.path}: this is not a file')
    with open_text(source.path) as file:
        head = list(islice(file.bare_lines(), HEAD_LINES))
    grammar, header = best_grammar(head), any_header(head)
    surely_a_log = grammar is grammars.scans or any(map(is_netassist, head))
    with open_text(source.path) as file:
        if not surely_a_log and search_layout(head, header):
            TableReader(source, intake, Table(file, find_layout(file, header))).read()
        elif not surely_a_log and (layout := headerless_layout(head)):
            list(islice(file.lines(), layout.line))
            TableReader(source, intake, Table(file, layout)).read()
        elif grammar:
            LogReader(source, intake).read(file, grammar)
        else:
            raise file.error(
                1,
                f'found no readings in the first {HEAD_LINES} lines; expected a CSV table, '
                '+CWLAP lines, Arduino scans, or lines such as -47,-52,-60',
            )


def _rename(found: Sequence[str], names: Mapping[str, str]) -> tuple[str, ...]:
    """Refuse to guess which number is the interior: a wrong guess would guard the street."""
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
    intake: Intake, columns: Columns, regions: tuple[str, ...], split: int | None
) -> Iterator[Readings]:
    """Yield the rounds, with long points cut into numbered ones. A block knows only its own."""
    size = np.full(len(intake.points), split or 0)
    size[intake.row_by_row] = split or 1
    done = np.zeros(len(intake.points), int)
    for point, time_s, region, rssi in intake.spool.rounds(
        columns.of_transmitter, len(columns.names)
    ):
        place = done[point] + np.arange(len(point)) - np.searchsorted(point, point)
        done[point] = place + 1
        part = np.where(size[point] > 0, place // np.maximum(size[point], 1) + 1, 0)
        first = (np.diff(point, prepend=-1) != 0) | (np.diff(part, prepend=-1) != 0)
        names = tuple(
            f'{intake.points[whole]} #{number}' if number else intake.points[whole]
            for whole, number in zip(point[first].tolist(), part[first].tolist(), strict=True)
        )
        index = (first.cumsum() - 1).astype(np.int32)
        yield Readings(columns.names, names, regions, index, time_s, region, rssi)
