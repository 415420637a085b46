"""`manifest` edits a file that people also edit by hand."""

import pytest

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
