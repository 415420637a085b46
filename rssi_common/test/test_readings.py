import csv
import io
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import numpy as np
import pytest

from rssi_common.errors import UserError
from rssi_common.readings import read_readings, stream_readings, write_readings
from rssi_common.tables import table, text

NAN = np.nan
HEADER = ['time_s', 'point', 'region', 'ap1', 'ap2', 'ap10']
ROWS = [
    ['0', 'Tür', 'interior', '-40', '-50.5', ''],
    ['0.2', 'Tür', 'interior', '-41', '-200', '-70'],
    ['0.2', '007', 'left side', '', '', ''],
    ['61.4', '007', 'left side', '-80', '-81', '-82'],
]
RSSI = [[-40, -50.5, NAN], [-41, NAN, -70], [NAN, NAN, NAN], [-80, -81, -82]]


def saved(rows=ROWS, header=HEADER, cell=str, **dialect):
    file = io.StringIO()
    writer = csv.writer(file, **{'lineterminator': '\n', **dialect})
    writer.writerows([map(cell, row) for row in (header, *rows)])
    return file.getvalue()


def dated(form, hour=13):
    start = datetime(2024, 3, 14, hour, 59, 30)
    return saved([[f'{start + timedelta(seconds=float(t)):{form}}', *rest] for t, *rest in ROWS])


def decimal_comma(cell):
    return cell.replace('.', ',')


CLEAN = saved()
WAYS = {
    'clean': CLEAN,
    'byte-order mark': CLEAN.encode('utf-8-sig'),
    'unicode text': saved(delimiter='\t', lineterminator='\r\n').encode('utf-16'),
    'big-endian': ('\ufeff' + CLEAN).encode('utf-16-be'),
    'old mac': saved(lineterminator='\r'),
    'doubled line ends': saved(lineterminator='\r\r\n'),
    'no last newline': CLEAN.rstrip(),
    'semicolons': saved(delimiter=';', cell=decimal_comma),
    'tabs and decimal commas': saved(delimiter='\t', cell=decimal_comma),
    'quoted decimal commas': saved(cell=decimal_comma),
    'all quoted': saved(quoting=csv.QUOTE_ALL),
    'space before quotes': saved(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    'title': 'sep=,\nSurvey of truck 7, by point\n,,,,,\n' + CLEAN,
    'invisible characters': saved(cell='\u200e{}\u200b'.format),
    'bare quotes': saved([[*row, '5" drum'] for row in ROWS], [*HEADER, 'note']),
    'surplus separators': CLEAN.replace('-82', '-82,,'),
    'version line': '# rssi-guard readings, version 1\n' + CLEAN,
    'capitals': saved([[t, p, r.upper(), *a] for t, p, r, *a in ROWS], map(str.upper, HEADER)),
    'spaces': saved(cell=' {} '.format),
    'hard spaces': saved(cell='{}\N{NO-BREAK SPACE}'.format),
    'empty rows': CLEAN.replace('\n', '\n\n,,,,,\n', 2) + ' \n',
    'rows of commas': CLEAN + ',,,,,\n',
    'comment': CLEAN.replace('-70\n', '-70\n# doors opened\n'),
    'joined files': saved(ROWS[:2]) + '\ufeff' + saved(ROWS[2:]),
    'reordered': saved([row[::-1] for row in ROWS], HEADER[::-1]),
    'trailing separators': saved(lineterminator=',\n'),
    'index column': saved([[i, *row] for i, row in enumerate(ROWS)], ['', *HEADER]),
    'other columns': saved(
        [[*row, 'a "note",\nin two lines', '-71.1', '3'] for row in ROWS],
        [*HEADER, 'what happened', 'Longitude', '#speed'],
    ),
    'units in names': saved(header=['Time (s)', 'point', 'region', 'ap1 (dBm)', 'ap2', 'ap10']),
    'row of units': saved([['(s)', '', '-', 'dBm', 'dBm', 'dBm'], *ROWS]),
    'units in cells': CLEAN.replace('-40', '-40 dBm').replace('61.4', '61.4 s'),
    'row of dashes': saved([['', '-', '', '-', '-', '-'], *ROWS]),
    'names that look alike': CLEAN.replace('0,Tür', '0,Tu\u0308r\0').replace('t s', 't\xa0s'),
    'colours and full stops': CLEAN.replace('interior', '\x1b[32minterior.\x1b[0m', 1),
    'typeset minus': CLEAN.replace('-', '\N{MINUS SIGN}'),
    'exponents': CLEAN.replace('-40', '-4.0E+01').replace('-41', '-4.1E+01'),
    'words for nothing': saved(cell=lambda cell: cell or 'N/A'),
    'iso dates': dated('%Y-%m-%dT%H:%M:%S.%fZ'),
    'zoned dates': dated('%Y-%m-%d %H:%M:%S.%f+02:00'),
    'german dates': dated('%d.%m.%Y %H:%M:%S,%f'),
    'american dates': dated('%m/%d/%Y %I:%M:%S.%f %p'),
    'clock alone': dated('%H:%M:%S.%f'),
    'clock that passes midnight': dated('%H:%M:%S.%f', hour=23),
}


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / 'data.csv'
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(params=[table.BLOCK_CHARACTERS, 1], ids=['whole', 'by line'])
def _blocks(request, monkeypatch):
    monkeypatch.setattr(table, 'BLOCK_CHARACTERS', request.param)
    monkeypatch.setattr(text, 'PIECE_BYTES', min(request.param * 5, text.PIECE_BYTES))
    monkeypatch.setattr(table, 'MAX_TITLE_LINES', 3 if request.param == 1 else 100)


@pytest.mark.usefixtures('_blocks')
@pytest.mark.parametrize('way', WAYS)
def test_every_way_of_saving_gives_the_same_readings(file, way):
    anchors = ['ap1', 'ap2', 'ap10'] if table.BLOCK_CHARACTERS == 1 else None
    readings = read_readings(file(WAYS[way]), anchors, timed=True, labelled=True)
    assert [name.lower() for name in readings.anchors] == ['ap1', 'ap2', 'ap10']
    assert (readings.points, readings.regions) == (('Tür', '007'), ('interior', 'left side'))
    assert readings.point.tolist() == readings.region.tolist() == [0, 0, 1, 1]
    assert readings.time_s.tolist() == [0, 0.2, 0.2, 61.4]
    np.testing.assert_array_equal(readings.rssi, RSSI)


@pytest.mark.usefixtures('_blocks')
@pytest.mark.parametrize(
    ('content', 'line', 'cause'),
    [
        (CLEAN.replace('-80', '80'), 5, "'80' in column 'ap1' is positive"),
        ('Title\n\n' + CLEAN.replace('\n', '\n\n').replace('-80', '80'), 11, 'is positive'),
        (CLEAN.replace('-70', '0'), 3, "in column 'ap10' is no RSSI"),
        (CLEAN.replace('-81', '-810'), 5, 'is below -127 dBm'),
        (CLEAN.replace('-81', '#DIV/0!'), 5, "'#DIV/0!' in column 'ap2' is not a number"),
        (CLEAN.replace(',-81,-82', ',-8'), 5, 'has 5 cells, but the header has 6'),
        (CLEAN.replace('-70', '-70,-3'), 3, 'has 7 cells'),
        (CLEAN.replace('0,Tür', '0,"Tür'), 2, 'a quote is not closed'),
        (CLEAN.replace('61.4,007', '61.4,'), 5, "an empty cell in column 'point'"),
        (CLEAN.replace('Tür', 'x' * 201), 2, 'is over 200 characters'),
        (CLEAN.encode('cp1252'), 2, 'save the file as "CSV UTF-8"'),
        ('Größe\n'.encode('cp1252') + CLEAN.encode(), 1, 'not UTF-8'),
        (saved(lineterminator='\r\n').encode().replace(b'-81', b'\x9681'), 5, 'not UTF-8'),
        (CLEAN.encode('utf-32'), 1, 'not UTF-8'),
        (CLEAN.replace('0,Tür', '0,"Tür').replace('2,Tür', '2,Tür"'), 2, 'quote is not closed'),
        (saved([HEADER, *ROWS[1:]], ROWS[0]), 1, 'looks like a row'),
        (CLEAN.replace('61.4', ''), 5, 'needs a time'),
        (CLEAN.replace('61.4', '0.1'), 5, 'is earlier than the row before it'),
        (CLEAN.replace('61.4', '1700000000000'), 5, 'times are in seconds'),
        (CLEAN.replace('61.4', '"1,061"'), 5, 'is ambiguous'),
        (CLEAN.replace('61.4', '14:00:31'), 5, 'is not a time like those above'),
        (dated('%H:%M:%S.%f').replace('14:00:31.4', '3.4'), 5, 'is not a time like those above'),
        (dated('01/02/%Y %H:%M:%S').replace('02/2024 14', '03/2024 14'), 5, 'day or month first'),
        (CLEAN.replace('ap10', 'AP1'), 1, 'are duplicates'),
        (CLEAN.replace('region', 'zone'), 1, "the column 'region' .* is missing"),
        (CLEAN.replace('time_s', 't'), 1, "the column 'time_s' .* is missing"),
        (saved([]), 1, 'no rows below the header'),
        ('', 1, 'found no header row'),
        (b'PK\x03\x04\xff\x14\x00', 1, 'this is a workbook'),
        ('# rssi-guard readings, version 2\n' + CLEAN, 2, 'version 2 of the readings format'),
        (CLEAN + 'x' * 200_000, 6, 'longer than 100,000 characters'),
        (
            'point,time_s,region,' + ','.join(map('a{}'.format, range(65))) + '\np' + ',' * 67,
            1,
            '65 an',
        ),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_file_gets_its_name_line_and_cause(file, content, line, cause):
    with pytest.raises(UserError, match=rf'data\.csv, line {line}: .*{cause}'):
        read_readings(file(content), timed=True, labelled=True)


def test_a_spreadsheets_day_numbers_are_not_taken_for_seconds(file):
    days = saved([[45365.5 + float(time_s) / 86400, *rest] for time_s, *rest in ROWS[:3]])
    with pytest.raises(UserError, match=r"line 2: '45365\.5' .* is a spreadsheet's day number"):
        read_readings(file(days))


@pytest.mark.parametrize(
    ('time', 'cause'),
    [
        (lambda row: 1.7989e9, 'do not advance'),
        (lambda row: f'14:{row // 30:02}:00', 'do not advance'),
        (lambda row: '1.7989E+09', 'has lost its last digits'),
        (lambda row: 200 * row, 'are 200 s apart'),
    ],
)
def test_implausible_times_are_refused(file, time, cause):
    with pytest.raises(UserError, match=cause):
        read_readings(file(saved([[time(row), *ROWS[0][1:]] for row in range(90)])), timed=True)


def test_points_may_interleave_across_midnight(file):
    rows = '23:59:59,a,-1\n00:00:01,a,-1\n23:59:59.5,b,-1\n00:00:02,b,-1\n'
    assert read_readings(file('time,point,a\n' + rows), timed=True).time_s.tolist() == [
        0,
        2,
        0.5,
        3,
    ]


def test_anchors_are_picked_by_name(file):
    readings = read_readings(file(CLEAN.replace('-81', 'junk')), ['AP10', 'ap1'])
    assert readings.anchors == ('AP10', 'ap1')
    np.testing.assert_array_equal(readings.rssi, np.array(RSSI)[:, [2, 0]])
    with pytest.raises(UserError, match=r"line 1: the column 'ap3' \(an anchor\) is missing"):
        read_readings(file(CLEAN), ['ap1', 'ap3'])


def test_a_column_that_is_left_out_is_named(file, caplog):
    read_readings(file(WAYS['other columns']))
    assert "not read as anchors: 'what happened', 'Longitude'" in caplog.text


def test_times_and_regions_are_needed_only_on_request(file):
    readings = read_readings(file('point,a\nx,-40\n'))
    assert np.isnan(readings.time_s).all()
    assert (readings.regions, readings.region.tolist()) == ((), [-1])


def test_a_word_for_nothing_is_no_region(file):
    readings = read_readings(file('point,region,a\nx,NA,-40\nx,-,-40\ny,A,-40\n'), labelled=True)
    assert (readings.regions, readings.region.tolist()) == (('a',), [-1, -1, 0])


def test_a_file_streams_in_blocks_and_from_a_pipe(tmp_path, monkeypatch):
    monkeypatch.setattr(table, 'BLOCK_CHARACTERS', 1000)
    monkeypatch.setattr(text, 'PIECE_BYTES', 100)
    os.mkfifo(pipe := tmp_path / 'pipe')
    with ThreadPoolExecutor() as pool:
        pool.submit(pipe.write_text, saved([[t, t // 100, '', -1, -2, -3] for t in range(1000)]))
        blocks = list(stream_readings(pipe, timed=True))
    assert max(len(block.point) for block in blocks) <= 110
    assert np.concatenate([block.time_s for block in blocks]).tolist() == list(range(1000))
    assert blocks[-1].points == tuple('0123456789')


def test_rows_are_grouped_and_taken_by_point(file):
    readings = read_readings(file('point,a\nx,-1\ny,-2\nx,-3\nz,-4\n'))
    assert [rows.tolist() for rows in readings.by_point()] == [[0, 2], [1], [3]]
    some = readings.take(np.array([1, 3]))
    assert (some.points, some.point.tolist()) == (('y', 'z'), [0, 1])


def test_names_are_written_as_text_and_read_back(file):
    path = file('point,region,=a\n=1+1,@home,-40\n-5,,-41\n')
    write_readings(path, read_readings(path, labelled=True))
    assert path.read_text() == "time_s,point,region,'=a\n,'=1+1,'@home,-40\n,-5,,-41\n"
    again = read_readings(path, labelled=True)
    assert (again.anchors, again.points, again.regions) == (('=a',), ('=1+1', '-5'), ('@home',))
