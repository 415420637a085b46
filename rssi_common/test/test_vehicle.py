from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rssi_common.errors import UserError
from rssi_common.settings import NodeSettings, setting
from rssi_common.vehicle import check_sections, editing, load_vehicle, parse_vehicle

GOOD = """\
version: 1
name: Truck 7  # as painted on the door
anchors:
  left:
  sill: {position_m: [0, 0, 0.5]}
tags:
  tag1:
packages:
  007: {tag: tag1}
"""


@dataclass(frozen=True)
class Filter(NodeSettings):
    NODE = 'filter'
    window: int = setting(20, 'Rounds.', limits=(1, 200))


def parse(text):
    return parse_vehicle(Path('truck.yaml'), text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    'saved',
    [
        GOOD.encode('utf-8-sig'),
        GOOD.encode('utf-16'),
        GOOD.replace('\n', '\r\n'),
        GOOD.replace('name', 'Name').replace('anchors', 'ANCHORS'),
    ],
    ids=['mark', 'utf-16', 'crlf', 'case'],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert parse(saved) == parse(GOOD)
    assert list(parse(saved).packages) == ['007']


@pytest.mark.parametrize(
    ('old', 'new', 'message'),
    [
        ('version: 1', 'version: 2', 'line 1: version must be 1'),
        ('version: 1\n', '', 'lacks "version: 1"'),
        ('anchors', 'ancors', 'line 3: ancors is not a known key. Did you mean "anchors"'),
        ('{tag: tag1}', '{tag: tag2}', 'line 9: packages.007.tag "tag2" is not under tags'),
        ('{tag: tag1}', '{tag: tag1}\n  b: {tag: tag1}', 'line 10: .* already on package "007"'),
        ('  left:', '  left:\n  Left:', 'line 5: anchors.Left is given twice'),
        ('0, 0, 0.5', '0, 0', 'line 5: .* three numbers'),
        ('  tag1:', '\ttag1:', 'line 7: not valid YAML'),
        ('  tag1:', '  tag1:\n  ../x:', 'line 8: .* needs a name'),
        ('Truck 7', '[\n ' * 2000, 'nested too deeply|not valid YAML'),
    ],
    ids=range(10),
)
def test_a_mistake_is_named_with_its_file_and_line(old, new, message):
    with pytest.raises(UserError, match=f'^truck.yaml.*({message})'):
        check_sections(parse(GOOD.replace(old, new, 1)))


def test_a_nodes_section_is_checked_against_its_limits():
    assert parse(GOOD + 'filter: {window: 5}').settings(Filter).window == 5
    with pytest.raises(UserError, match=r'line 10: filter\.window must be from 1 to 200'):
        parse(GOOD + 'filter: {window: 0}').settings(Filter)


def test_an_edit_keeps_comments_and_names_and_a_bad_one_changes_nothing(tmp_path):
    path = tmp_path / 'truck.yaml'
    path.write_text(GOOD)
    with pytest.raises(UserError, match='not under tags'), editing(path) as document:
        del document['tags']['tag1']
    assert path.read_text() == GOOD
    with editing(path) as document:
        document['shipment'] = 'no'
    assert '# as painted' in path.read_text()
    assert (load_vehicle(path).shipment, list(load_vehicle(path).packages)) == ('no', ['007'])


@pytest.mark.parametrize('name', ['007', '12', '1e3', 'true', 'null', '2027-01-02'])
def test_an_edit_finds_a_name_that_yaml_would_take_for_something_else(tmp_path, name):
    path = tmp_path / 'truck.yaml'
    path.write_text(f'version: 1\nname: van\ntags:\n  7: {{}}\n  {name}: {{seal: 1}}\n')
    with editing(path) as document:
        document['tags'][name]['seal'] = 2
    assert {tag.name: tag.seal for tag in load_vehicle(path).tags.values()} == {'7': 0, name: 2}


@given(
    st.integers(0, len(GOOD)), st.integers(0, 5), st.text('&*![]{}:-,"\'\n #<|?%a1\0', max_size=6)
)
def test_any_typing_slip_gives_a_vehicle_or_a_message(at, cut, typed):
    try:
        outcome = parse(GOOD[:at] + typed + GOOD[at + cut :]).path.name
    except UserError as error:
        outcome = str(error)
    assert outcome.startswith('truck.yaml')


@pytest.mark.parametrize('line', ['shipment: "Van\xa0 12"', 'anchors:\n  "Van\xa0 12":'])
def test_an_invisible_character_is_named_with_its_line(line):
    text = f'version: 1\nname: truck\n{line}'
    place = f'line {len(text.splitlines())}: .* U.00A0 NO-BREAK SPACE at place 4'
    with pytest.raises(UserError, match=place):
        parse_vehicle(Path('truck.yaml'), text.encode())
