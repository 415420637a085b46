import pytest
from hypothesis import given
from hypothesis import strategies as st

from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.errors import UserError
from rssi_common.events import Event, Position, Sighting
from rssi_common.journal import Head, Journal, read_journal, verify_journal


def write(path, count, head=None, detail='<b>"drum"\n'):
    place = Position(1.5, -2.5)
    events = [
        Event('raised', level=Level.ALARM, detail=detail, last_inside=Sighting(9.0, place))
        for _ in range(count)
    ]
    writer = Journal(path, head or Head())
    writer.add(events)
    writer.sync()
    return events


@pytest.fixture(scope='module')
def path(tmp_path_factory):
    return tmp_path_factory.mktemp('journal') / 'journal.jsonl'


@pytest.fixture(scope='module')
def whole(path):
    write(path, 5)
    return path.read_bytes()


@given(st.text())
def test_any_text_comes_back_and_verifies(path, whole, text):
    path.unlink()
    events = write(path, 2, detail=text)
    assert list(read_journal(path)) == events
    assert verify_journal(path).problem == ''
    assert path.stat().st_mode & 0o077 == 0


@given(st.data())
def test_any_edited_byte_is_named_by_its_record(path, whole, data):
    at = data.draw(st.integers(0, len(whole) - 2))
    byte = data.draw(st.binary(min_size=1, max_size=1).filter(lambda new: new[0] != whole[at]))
    path.write_bytes(whole[:at] + byte + whole[at + 1 :])
    record = whole[:at].count(b'\n') + 1
    assert verify_journal(path).problem.startswith(f'record {record} ')


@given(st.data())
def test_a_cut_at_any_byte_keeps_every_whole_record_and_the_chain_goes_on(path, whole, data):
    cut = whole[: data.draw(st.integers(0, len(whole)))]
    path.write_bytes(cut)
    found = verify_journal(path)
    assert (found.count, found.problem) == (cut.count(b'\n'), '')
    write(path, 1, found.head)
    assert (verify_journal(path).count, verify_journal(path).problem) == (found.count + 1, '')


@given(st.lists(st.one_of(st.binary(), st.sampled_from([b'{"version": 1}', b'[' * 5000, b'1']))))
def test_garbage_is_a_problem_and_no_crash(path, whole, lines):
    path.write_bytes(whole + b''.join(line + b'\n' for line in lines))
    assert verify_journal(path).problem == ('record 6 was edited or damaged' if lines else '')
    assert len(list(read_journal(path))) == 5


@given(st.lists(st.sampled_from([b'a', b'\n', b'\r', b'long' * 9])).map(b''.join))
def test_reading_backward_gives_the_same_lines_with_their_offsets(path, content):
    path.write_bytes(content)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(journal, '_BLOCK_BYTES', 7)
        found = list(journal.read_backward(path))[::-1]
    assert [line for _, line in found] == list(journal.read_lines(path, 0))
    assert all(content.startswith(line, offset) for offset, line in found)


@pytest.mark.parametrize('number', range(7))
def test_a_record_is_found_by_its_number_and_the_chain_checked_from_there(path, whole, number):
    path.write_bytes(whole)
    offset = journal.offset_after(path, number)
    assert [event.sequence for event in read_journal(path, offset)] == [1, 2, 3, 4, 5][number:]
    found = verify_journal(path, start=journal.head_before(path, offset))
    assert (found.count, found.problem) == (max(0, 5 - number), '')


def test_a_missing_record_and_a_cut_or_rewritten_end_are_named(path, whole):
    path.write_bytes(whole)
    known, lines = verify_journal(path).head, whole.splitlines(keepends=True)
    path.write_bytes(b''.join(lines[:2] + lines[3:]))
    assert verify_journal(path).problem == 'record 3 is missing'
    path.write_bytes(b''.join(lines[:3]))
    assert verify_journal(path, known=known).problem.startswith('record 4 is missing')
    write(path, 2, verify_journal(path).head)
    assert 'rewritten' in verify_journal(path, known=known).problem


def test_a_newer_version_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(journal, 'VERSION', 2)
        write(tmp_path / 'new', 1)
    with pytest.raises(UserError, match='version 2'):
        verify_journal(tmp_path / 'new')
