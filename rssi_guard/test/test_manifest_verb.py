"""`manifest` edits a file that people also edit by hand."""

import re

import pytest

from movement_detector.custody.saved import SavedPackage, SavedState
from movement_detector.persistence.snapshot import Snapshot, write_snapshot
from rssi_common import yaml_file
from rssi_common.causes import Custody
from rssi_common.journal import Head
from rssi_common.vehicle import load_vehicle
from rssi_guard.cli import main

TRUCK = """version: 1
name: truck
tags: {a: , b: , c: }
packages:
  007: {tag: a}  # keep dry
  drum: {tag: b}

# Runs are short.
detector:
  trip_h: 4
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / 'truck.yaml').write_text(TRUCK)
    return tmp_path / 'truck.yaml'


def manifest(*arguments):
    return main(['manifest', *map(str, arguments)])


@pytest.mark.parametrize(
    ('change', 'tags'),
    [
        (['--shipment', 'two'], {'007': 'a', 'drum': 'b'}),
        (['--add', ' Fu\u0302t  3 ', 'C'], {'007': 'a', 'drum': 'b', 'F\xfbt 3': 'c'}),
        (['--remove', 'drum'], {'007': 'a'}),
        (['--remove', 'drum', '--add', 'drum', 'c'], {'007': 'a', 'drum': 'c'}),
    ],
)
def test_a_change_keeps_the_comments(path, change, tags):
    assert manifest(path, *change) == 0
    assert {name: each.tag for name, each in load_vehicle(path).packages.items()} == tags
    assert '# keep dry' in path.read_text()
    assert path.read_text().count('# Runs are short.') == 1


@pytest.mark.parametrize('ending', ['detector:\n  trip_h: 4\n', ''])
def test_a_new_table_keeps_the_comment_below_the_packages(path, tmp_path, ending):
    path.write_text(TRUCK.partition('detector')[0] + ending)
    (tmp_path / 'new.csv').write_text('package,tag\ncrate,c\n')
    assert manifest(path, '--table', tmp_path / 'new.csv') == 0
    assert path.read_text().endswith(f'tag: c\n\n# Runs are short.\n{ending}')


def test_every_package_can_go_and_a_new_one_come(path):
    assert manifest(path, '--remove', '007', 'drum') == 0
    assert manifest(path, '--add', '007', 'c') == 0
    assert list(load_vehicle(path).packages) == ['007']


@pytest.mark.parametrize(
    ('more', 'problem'),
    [('', 'packages.crate.tag "a" is already on'), ('shipment: 2027-14-01\n', 'put quotes')],
)
def test_a_refused_change_says_so_and_changes_nothing(path, capsys, more, problem):
    path.write_text(TRUCK + more)
    assert manifest(path, '--add', 'crate', 'a') == 2
    assert f'{path} was not changed: {problem}' in capsys.readouterr().err
    assert path.read_text() == TRUCK + more


def test_a_wrong_path_prints_no_table(tmp_path, capsys):
    assert manifest(tmp_path) == 2
    assert capsys.readouterr().out == ''


def table(path, *rows):
    path.with_name('new.csv').write_text('\n'.join(['package,tag,description', *rows, '']))
    return '--table', path.with_name('new.csv')


def save_custody(path, custody):
    saved = SavedState(1.0, {'drum': SavedPackage('b', '', custody)})
    write_snapshot(path.with_name('data'), Snapshot(saved.as_dict(), Head()))


def test_an_empty_table_is_an_empty_truck(path):
    assert manifest(path, *table(path)) == 0
    assert not load_vehicle(path).packages


def test_a_table_is_read_exactly_or_refused(path, capsys):
    before, file = path.read_text(), path.with_name('new.csv')
    for row, cause in ((b'Ca\xedra', 'not UTF-8'), (b'drum\x7f', 'invisible character U+007F')):
        file.write_bytes(b'package,tag\r\n' + row + b',a\r\n')
        assert manifest(path, '--table', file) == 2
        assert re.search(f'line 2: .*{re.escape(cause)}', capsys.readouterr().err)
        assert path.read_text() == before
    file.write_bytes('package,tag\n\u200edrum-7,a\u200b\n'.encode())
    assert manifest(path, '--table', file) == 0
    assert load_vehicle(path).packages['drum-7'].tag == 'a'


def test_a_name_that_is_too_long_gets_the_limit_and_its_row(path, capsys):
    assert manifest(path, *table(path, 'drum,a,', f'{"x" * 107},b,')) == 2
    assert re.search(r'new.csv, line 3: .* limit of 100 characters', capsys.readouterr().err)
    assert manifest(path, '--add', 'x' * 107, 'c') == 2
    assert '1 to 100 characters, not 107' in capsys.readouterr().err


def test_a_file_that_would_be_too_large_to_read_is_not_saved(path, capsys, monkeypatch):
    monkeypatch.setattr(yaml_file, 'MAX_BYTES', 1000)
    assert manifest(path, *table(path, 'drum,a,' + '\u0416' * 500)) == 2
    assert 'was not changed: larger than the limit' in capsys.readouterr().err
    assert path.read_text() == TRUCK


def test_an_error_in_a_node_section_is_named(path, capsys):
    path.write_text(TRUCK + 'markers: {enable: true}\n')
    assert manifest(path, '--add', 'crate', 'c') == 2
    assert 'Did you mean "enabled"' in capsys.readouterr().err


def test_the_tag_of_a_package_in_custody_is_not_given_to_another(path, capsys):
    save_custody(path, Custody.GUARDED)
    assert manifest(path, *table(path, 'crate,b,')) == 2
    assert 'tag b, which is on "drum"' in capsys.readouterr().err
    assert path.read_text() == TRUCK
    save_custody(path, Custody.DELIVERED)
    assert manifest(path, *table(path, 'crate,b,')) == 0


@pytest.mark.parametrize(
    ('row', 'advice'), [('drum,c,', 'replace-tag'), ('crate,c,', 'signs it off'), ('drum,b,', '')]
)
def test_an_edit_that_the_guard_will_not_follow_says_so(path, capsys, row, advice):
    save_custody(path, Custody.RELEASED)
    assert manifest(path, *table(path, row)) == 0
    said = capsys.readouterr().err
    assert (advice in said, 'drum stays in custody with tag b' in said) == (True, bool(advice))


def test_a_new_shipment_drops_what_was_delivered(path):
    save_custody(path, Custody.DELIVERED)
    assert manifest(path, '--shipment', 'two') == 0
    assert list(load_vehicle(path).packages) == ['007']


def test_a_table_keeps_all_its_columns(path, capsys):
    file = path.with_name('new.csv')
    file.write_text(
        'Package ID,Tag No.,Nuclide,Activity,Stop,Weight\n'
        'drum,a,Ir-192,3.7 TBq,2,022\nbox,none,Co-57,4 MBq,1,1\n'
    )
    assert manifest(path, '--table', file) == 0
    drum, box = map(load_vehicle(path).packages.get, ['drum', 'box'])
    assert (drum.nuclide, drum.activity_bq, drum.other) == ('Ir-192', 3.7e12, {'Weight': '022'})
    assert (box.tag, box.untagged, box.stop) == ('', True, '1')
    assert 'Ir-192' in capsys.readouterr().out


def test_a_name_that_is_used_again_is_a_new_shipment_once_the_first_is_over(path, capsys):
    def entered(custody):
        save_custody(path, custody)
        assert manifest(path, '--shipment', 'one', *table(path, 'drum,c,')) == 0
        return load_vehicle(path).shipment_entered

    assert entered(Custody.WAITING) == entered(Custody.GUARDED) != entered(Custody.MISSING)
    assert list(load_vehicle(path).packages) == ['drum (2)']
