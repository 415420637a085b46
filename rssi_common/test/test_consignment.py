"""Consignments as dispatchers keep them, in CSV and in workbooks."""

import csv
import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rssi_common.errors import UserError
from rssi_common.events import Position
from rssi_common.nuclides import activity_in_words, canonical_nuclide
from rssi_common.shipment import Package, Stop
from rssi_common.tables.consignment import read_consignment
from rssi_common.tables.notation import AmbiguousError


def read(*lines, **options):
    return read_consignment('\n'.join(lines).encode(), name='day.csv', **options)


def column(consignment, name):
    return [getattr(package, name) for package in consignment.shipment.packages]


def workbook(rows, edit=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_dispatchers_sheet_is_read_whole(tmp_path):
    lines = [
        'Customer:;Several;Packages:;4',
        '',
        'Stop;Package ID;Tag No.;UN No.;Isotope;"Activity\n(GBq)";Ref. date;Consignee;Due;kg',
        'North;007;tag1;2916;192Ir;3.700,5;14.12.2026;Acme;9:30;22,5',
        ';#12;;UN 2915;tc99m;20 mCi;02.01.2027 06:00;;;',
        ';;;;;;;;;',
        'South;1E5;;UN2910;Co 57;0,004;3 Nov 2026;Total Energies;2:15 PM',
        ';+49;none;;Am/Be;;;;asap;',
        ';Total;;;;3.701,244',
        'Printed on 2 January by the office',
    ]
    (tmp_path / 'day.csv').write_text('\n'.join(lines))
    found = read_consignment(tmp_path / 'day.csv')
    north = {'consignee': 'Acme', 'stop': 'North', 'due': '09:30'}
    south = {'consignee': 'Total Energies', 'stop': 'South', 'untagged': True}
    assert found.shipment.packages == (
        Package(
            *('007', 'tag1', '', False, 'UN2916', 'Ir-192', '3700.5 GBq', 3.7005e12, '2026-12-14'),
            **north,
            other={'kg': '22,5'},
        ),
        Package(
            *('#12', '', '', False, 'UN2915', 'Tc-99m', '20 mCi', 7.4e8, '2027-01-02T06:00'),
            **north,
        ),
        Package(
            '1E5',
            un_number='UN2910',
            nuclide='Co-57',
            due='14:15',
            activity='0.004 GBq',
            activity_bq=4e6,
            activity_date='2026-11-03',
            **south,
        ),
        Package('+49', nuclide='Am/Be', due='asap', **south),
    )
    assert found.shipment.stops == (Stop('North', '09:30'), Stop('South', '14:15'))
    assert found.notes == [
        'Line 10: left out as a total (Total, 3.701,244).',
        'Lines 6, 9: an empty stop, consignee or due time is taken from the line above.',
        'Line 11: left out, because there is no package.',
        'Line 6: no tag yet; pair one.',
        'Lines 8, 9: no tag, so not guarded.',
        'Line 9: the nuclide is not one known nuclide, and is kept as text.',
    ]


def test_a_workbook_gives_what_its_cells_show():
    def edit(sheet):
        sheet['A3'].number_format, sheet['C4'].number_format = '000', '0.0 "mCi"'
        sheet.merge_cells('E3:E4')
        sheet.merge_cells('B3:B4')
        sheet.row_dimensions[4].hidden = True
        sheet.parent.create_sheet('Notes').append(['Call the depot'])

    rows = [
        ['Monday'],
        ['Package', 'Nuclide', 'Activity [TBq]', 'Date', 'Stop', 'Due time', 'Lat', 'Lon'],
        [7, 'Ir-192', 1.234, date(2027, 2, 1), 2, time(9, 30), 48.5, -2.25],
        ['two\nlines', None, 5, datetime(2027, 2, 1, 6, 30), None, time(9)],
        ['0042', 'F-18', None, None, 1],
        ['spare'],
        ['Total', None, '=SUM(C3:C5)'],
    ]
    found = read_consignment(workbook(rows, edit))
    assert column(found, 'name') == ['007', 'two lines', '0042', 'spare']
    assert column(found, 'nuclide') == ['Ir-192', 'Ir-192', 'F-18', '']
    assert column(found, 'activity_bq') == [1.234e12, 1.85e8, 0, 0]
    assert column(found, 'activity_date') == ['2027-02-01', '2027-02-01T06:30', '', '']
    assert column(found, 'stop') == ['2', '2', '1', '']
    assert found.shipment.stops == (Stop('1'), Stop('2', '09:00', Position(48.5, -2.25)))
    for words in 'Line 4: hidden', 'not "Notes"', 'Line 7: left out as a total':
        assert words in ' '.join(found.notes)


@pytest.mark.parametrize(
    ('cells', 'option', 'choices', 'field', 'results'),
    [
        ('1.234,', 'decimal_mark', {'.': '1.234', ',': '1234'}, 'activity_bq', [1234, 1234e3]),
        (
            '1,01/02/2027',
            'date_order',
            {'dmy': '1 February 2027', 'mdy': '2 January 2027'},
            'activity_date',
            ['2027-02-01', '2027-01-02'],
        ),
    ],
)
def test_two_meanings_are_refused_until_an_option_decides(cells, option, choices, field, results):
    lines = 'Package,Activity kBq,Activity date', f'drum,{cells}'
    with pytest.raises(AmbiguousError, match=r'day.csv, line 2: .* can mean') as refusal:
        read(*lines)
    assert (refusal.value.option, refusal.value.choices) == (option, choices)
    assert [column(read(*lines, **{option: each}), field)[0] for each in choices] == results


def test_other_cells_show_the_notation_unless_they_disagree():
    lines = 'Package;Activity;Unit;Calibrated', 'a;1.234;MBq;01/02/2027', 'b;0,5;Ci;01/13/2027'
    assert column(read(*lines), 'activity') == ['1234 MBq', '0.5 Ci']
    assert column(read(*lines), 'activity_date') == ['2027-01-02', '2027-01-13']
    for disagreeing in 'c;0.5;Ci;', 'c;;;13/01/2027':
        with pytest.raises(AmbiguousError):
            read(*lines, disagreeing)


def test_dates_and_times_are_read_in_their_usual_spellings():
    spellings = {
        '2027-01-14 09:30': ['14/1/27 9:30', 'Thu, Jan 14th 2027 9:30 am', '46401.395833'],
        '2027-01-14 09:30+00:00': ['2027-01-14T09:30:00Z'],
        '09:30': ['0930', '9.30', '9h30', '0.395833'],
        '12:00': ['12 pm'],
        '9:00 to 11:00': ['9:00 to 11:00'],
    }
    for due, texts in spellings.items():
        found = read('Package;Due', *(f'p{n};{text}' for n, text in enumerate(texts)))
        assert set(column(found, 'due')) == {due}


def test_an_activity_may_have_a_power_of_ten():
    cells = '3.7 x 10^10 Bq', '3,7\xd710¹⁰ Bq', '3.7E+10Bq', '1 curie', '37 000 MBq (1 Ci)'
    found = read('Package;Activity;Ship to', *(f'p{n};{c};Lab' for n, c in enumerate(cells)))
    assert set(column(found, 'activity_bq')) == {3.7e10}
    assert {*column(found, 'consignee'), *column(found, 'stop')} == {'Lab'}


def test_an_emoji_is_kept_in_a_remark():
    (package,) = read('Package,Tag,Remark', 'drum,a,Ask 👩\u200d🔬').shipment.packages
    assert package.other == {'Remark': 'Ask 👩🔬'}


def test_one_of_several_sheets_is_chosen():
    def add_day(sheet):
        other = sheet.parent.copy_worksheet(sheet)
        other.title, other['A2'] = 'Tuesday', 'crate'

    data = workbook([['Package', 'Tag'], ['drum', 'a']], add_day)
    with pytest.raises(AmbiguousError, match="'Sheet' and 'Tuesday'"):
        read_consignment(data)
    assert column(read_consignment(data, sheet='Tuesday'), 'name') == ['crate']


@pytest.mark.parametrize(
    ('rows', 'stops'),
    [
        (['a,A,', 'b,,', 'c,B,', 'd,,'], 'AABB'),
        (['a,A,', 'b,A,', 'c,,'], 'AA-'),  # this table repeats its stops, so c has none
        (['a,A,X', 'b,,Y'], 'AY'),
        ([',A,X', 'a,,', 'b,,', ',B,Y', 'c,,'], 'AAB'),
        (['a,A,', 'b,a,', 'c,ditto,'], 'AAA'),
    ],
)
def test_an_empty_stop_is_the_one_above_only_where_stops_are_named_once(rows, stops):
    found = read('Package,Stop,Consignee', *rows)
    assert ''.join(stop or '-' for stop in column(found, 'stop')) == stops


@pytest.mark.parametrize(
    ('row', 'cause'),
    [
        (',t2,1 GBq,', "line 3: an empty cell in column 'Package' needs the package's name"),
        ('a,t2,,', "line 3: 'a' in column 'Package' is on line 2 too"),
        ('b,t2,3.7,', 'has no unit'),
        ('b,t2,3.7 mBq,', "unknown unit 'mBq'"),
        ('b,t2,1e30 Bq,', 'is too large'),
        ('b,#REF!,,', "is a spreadsheet's error"),
        ('b,t2,3,7 GBq,,x', 'has 6 cells'),
        ('x' * 101 + ',t2,,', 'limit of 100 characters'),
        ('\n'.join(f'p{n},,,' for n in range(1000)), 'limit of 1,000 packages'),
        ('x' * 5_000_000, 'limit of 5 MB'),
    ],
    ids=range(10),
)
def test_a_refusal_names_its_cause(row, cause):
    with pytest.raises(UserError, match=cause):
        read('Package,Tag,Activity,Due', 'a,t1,,', row)


def test_a_workbook_that_cannot_be_read_whole_is_refused():
    rows = [['Package', 'Activity (GBq)'], ['drum', '=2*3']]
    with zipfile.ZipFile(packed := io.BytesIO(), 'w', zipfile.ZIP_DEFLATED) as archive:
        archive.writestr('xl/sharedStrings.xml', bytes(21_000_000))
    for data, cause in [
        (workbook(rows), 'line 2: .* formula without a result'),
        (workbook(rows)[:-40], 'damaged'),
        (workbook([]), 'empty'),
        (workbook(rows, lambda sheet: sheet.cell(1_000_000, 1, 'x')), '500,000 cells'),
        (packed.getvalue(), '20 MB when it is unpacked'),
        (b'\xd0\xcf\x11\xe0' + bytes(600), 'save it as .xlsx'),
    ]:
        with pytest.raises(UserError, match=cause):
            read_consignment(data)


def test_nuclides_have_one_spelling():
    spellings = {
        'Ir-192': ['IR192', '192Ir', 'iridium 192', '¹⁹²Ir', '192-Ir'],
        'Tc-99m': ['99mTc', 'TC-99M'],
        'Mo-99': ['99Mo'],
        'Cs-137': ['Cesium-137', 'caesium137'],
        'H-3': ['Tritium'],
        None: ['Xx-12', 'Ir', 'Cs-137/Am-241', ''],
    }
    for name, texts in spellings.items():
        assert {canonical_nuclide(text) for text in texts} == {name}
    assert activity_in_words(3.7e12) == '3.7 TBq (100 Ci)'
    assert activity_in_words(999_900) == '1 MBq (27 µCi)'


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.dictionaries(
        st.from_regex(r'[0-9A-Zé=+][0-9A-Z",;.é]{0,6}', fullmatch=True),
        st.tuples(st.integers(1, 10**7), st.dates(date(1970, 1, 1), date(2060, 1, 1))),
        min_size=1,
    ),
    st.sampled_from(',;\t'),
    st.sampled_from(['%Y-%m-%d', '%d.%m.%Y', '%d %b %Y', '%B %d, %Y']),
)
def test_csv_and_workbook_give_the_values_that_were_written(packages, separator, day_format):
    header = ['Package no', 'Tag', 'Activity in MBq', 'Date of activity']
    rows = [[name, 't', amount / 100, day] for name, (amount, day) in packages.items()]
    writer = csv.writer(text := io.StringIO(), delimiter=separator)
    writer.writerow(header)
    for name, tag, amount, day in rows:
        number = f'{amount:,.2f}'.translate(str.maketrans(',.', '.,') if separator == ';' else {})
        writer.writerow([name, tag, number, day.strftime(day_format)])

    def as_typed(sheet):
        for (cell,) in sheet.iter_rows(max_col=1):
            cell.data_type = 's'

    for data in text.getvalue().encode(), workbook([header, *rows], as_typed):
        found = read_consignment(data).shipment.packages
        assert [(p.name, p.activity_bq, p.activity_date) for p in found] == [
            (name, amount * 10_000, day.isoformat()) for name, (amount, day) in packages.items()
        ]
