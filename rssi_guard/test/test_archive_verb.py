"""`archive` and `verify`, on a journal of four shipments: one on each of the first days of 1970."""

import json

import pytest

from movement_detector.persistence.store import Store
from rssi_common import journal_archive
from rssi_common.events import Event
from rssi_common.journal import read_journal
from rssi_guard.cli import main


def record(data, events):
    store = Store(data)
    store.record(events)
    for event in events:
        store.saved.apply(event)
    store.save(store.saved)
    assert store.flush(30)
    store.close()
    return store


@pytest.fixture
def data(tmp_path):
    hours = [(day, 24 * day + hour) for day in range(4) for hour in (12, 18, 26)]
    record(tmp_path / 'data', [Event('gap', 0, 3600 * h, shipment=f'"{d}') for d, h in hours])
    return tmp_path / 'data'


def run(*arguments):
    return main([str(argument) for argument in arguments])


def archive(data, day, name):
    return run('archive', data, '--before', f'1970-01-0{day}', '--out', data.parent / name)


def numbers(folder):
    return [event.sequence for event in read_journal(folder / 'journal.jsonl')]


def test_archiving_twice_keeps_every_byte_and_the_chain_goes_on(data, capsys):
    whole = (data / 'journal.jsonl').read_bytes()
    assert (archive(data, 3, 'a'), archive(data, 9, 'b')) == (0, 0)
    parts = [data.parent / 'a', data.parent / 'b', data]
    assert [numbers(part) for part in parts] == [[1, 2, 3], [4, 5, 6, 7, 8, 9], [10, 11, 12]]
    assert b''.join((part / 'journal.jsonl').read_bytes() for part in parts) == whole
    assert record(data, [Event('started')]).damage == {}
    assert [run('verify', part) for part in parts] == [0, 0, 0]
    assert 'records 1 to 9 are archived' in capsys.readouterr().out
    first = next(read_journal(parts[0] / 'journal.jsonl'))
    assert run('verify', *parts, '--head', f'1:{first.hash}') == 0
    assert run('verify', *parts, '--head', f'1:{"0" * 64}') == 1
    assert run('verify', data, '--head', f'1:{first.hash}') == 1
    assert run('verify', parts[0], data) == 1
    assert 'record 4 is missing' in capsys.readouterr().out


def test_a_crash_before_the_last_step_leaves_a_journal_that_verifies(data, monkeypatch):
    copy = journal_archive._copy
    monkeypatch.setattr(journal_archive, '_copy', lambda *args: args[1] or copy(*args))
    archive(data, 3, 'a')
    assert (len(numbers(data)), run('verify', data)) == (12, 0)


def test_what_the_uplink_has_yet_to_deliver_stays(data):
    (data / 'uplink.json').write_text(
        json.dumps({'version': 1, 'offset': 0, 'id': 'x', 'sequence': 5})
    )
    assert archive(data, 9, 'a') == 0
    assert numbers(data)[0] == 4


def test_it_refuses_a_used_folder_a_running_detector_and_a_trip(data, capsys):
    assert archive(data, 9, 'data') == 2
    running = Store(data)
    assert archive(data, 9, 'a') == 2
    running.close()
    record(data, [Event('armed', package='drum', tag='a')])
    assert archive(data, 9, 'a') == 2
    errors = capsys.readouterr().err
    assert all(words in errors for words in ('a journal already', 'is running', 'in custody'))
    assert len(numbers(data)) == 13


def test_a_cut_end_shows_without_the_saved_state(data, capsys):
    path = data / 'journal.jsonl'
    path.write_bytes(b''.join(path.read_bytes().splitlines(keepends=True)[:8]))
    (data / 'state.json').unlink()
    assert run('verify', data) == 1
    (data / 'state.reserve').unlink()
    assert run('verify', data) == 0
    out = capsys.readouterr().out
    assert 'record 9 is missing' in out
    assert 'may have been cut off' in out
