import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rssi_common.errors import UserError
from rssi_common.readings import Readings, read_readings, write_readings
from rssi_common.spreadsheet import as_text, from_text
from rssi_common.tables.layout import Header
from rssi_common.tables.table import open_table

quick = settings(max_examples=60, deadline=None, derandomize=True)

SAMPLES = [
    b'time_s,point,region,a,b\n0,p,interior,-40,-50\n0.5,p,interior,,-51\n1,q,left,-60,-200\n',
    b'point;a;time_s;region\n"p";-40,5;0,5;"x"\n"q";;1,5;"y"\n',
    b'a,point,region,time_s\n-1,p,x,2024-01-31 14:05:09.2\n-2,p,x,2024-01-31 14:05:10\n',
]
PIECES = [
    *(bytes([byte]) for byte in b',;\t"\n\r -+.#e0159:x\0\xff'),
    *(b'""', b',,,,\n', b'nan', b'inf', b'1e999', b'9' * 30, b'\xef\xbb\xbf', b'\xc2\xa0', b'x^'),
]


@st.composite
def damaged(draw):
    data = draw(st.sampled_from(SAMPLES))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.sampled_from(range(data.index(b'\n') - 2 if b'\n' in data else 0, len(data))))
        data = (
            data[:at] + draw(st.sampled_from([b'', *PIECES])) + data[at + draw(st.integers(0, 2)) :]
        )
    return data


@pytest.fixture(scope='module')
def path(tmp_path_factory):
    return tmp_path_factory.mktemp('fuzz') / 'data.csv'


def outcome(path):
    """Return the readings in a plain form, or the place of the refusal."""
    try:
        readings = read_readings(path, timed=True, labelled=True)
    except UserError as error:
        place = str(error).partition(': ')[0]
    else:
        assert not ((readings.rssi >= 0) | (readings.rssi < -127)).any()
        assert np.isfinite(readings.time_s).all()
        write_readings(plain := io.BytesIO(), readings)
        return plain.getvalue()
    assert place.startswith(f'{path}, line ')
    return place


@quick
@given(damaged())
def test_a_damaged_file_gives_readings_or_a_message(path, data):
    path.write_bytes(data)
    assert outcome(path)


@quick
@given(
    st.lists(st.tuples(*[st.text('x",; \né', max_size=4)] * 2), min_size=1, max_size=4),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(',;'),
)
def test_cells_and_lines_are_those_that_python_wrote(path, rows, quoting, separator):
    lines = []
    writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting)
    for row in [('a', 'b'), *rows]:
        lines.append(text.getvalue().count('\n') + 1)
        writer.writerow([*row, *'123456789'] if lines[1:] else [*row, *'cdefghijk'])
    path.write_bytes(text.getvalue().encode())
    with open_table(path, Header(lambda keys: 'a' in keys, '')) as table:
        ((first, second, *_),) = table.blocks()
    assert list(zip(first.cells.fill_null(''), second.cells.fill_null(''), strict=True)) == rows
    assert first.lines.tolist() == lines[1:]


@quick
@given(st.binary(max_size=60), st.sampled_from([b'', b'\xff\xfe', b'time_s,point,region,a\n']))
def test_any_bytes_give_readings_or_a_message(path, data, start):
    path.write_bytes(start + data)
    assert outcome(path)


names = st.text('\'"=+-@#,;\n 1aß', min_size=1, max_size=6).map(str.strip).filter(bool)


@settings(quick, max_examples=25)
@given(st.lists(names, min_size=1, max_size=4, unique=True), st.data())
def test_what_is_written_is_read_back(path, points, data):
    count = len(points)
    dbm = st.one_of(st.just(np.nan), st.floats(-127, -1, width=32))
    rssi = np.array([[data.draw(dbm), data.draw(dbm)] for _ in points], np.float32)
    time_s = np.array([data.draw(st.floats(0, 2e9)) for _ in points])
    index = np.arange(count, dtype=np.int32)
    write_readings(
        path, Readings(('a', 'b'), tuple(points), (), index, time_s, index * 0 - 1, rssi)
    )
    again = read_readings(path, timed=True)
    assert again.points == tuple(points)
    np.testing.assert_array_equal(again.time_s, time_s)
    np.testing.assert_array_equal(again.rssi, rssi)


@quick
@given(st.text("'=+-@\t\r 1.a", max_size=5))
def test_text_is_never_a_formula_and_comes_back_unchanged(text):
    cell = as_text(text)
    assert from_text(cell) == text
    if cell.lstrip(' ').startswith(tuple('=+-@\t\r')):
        float(cell)  # only a plain number may start like a formula
