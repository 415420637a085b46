"""The centre file, and the files that are written from it."""

import sqlite3

import pytest

from rssi_centre.broker_setup import write_broker_files, write_centre_file
from rssi_centre.database import open_database
from rssi_centre.settings import load_centre
from rssi_common.errors import UserError


def set_up(folder, *edits):
    path = folder / 'centre.yaml'
    if not path.exists():
        write_centre_file(folder, 'localhost', 8883, ['Van +1/#', '007'])
    for old, new in edits:
        path.write_text(path.read_text().replace(old, new))
    write_broker_files(load_centre(folder))


def test_a_second_run_keeps_secrets_and_a_removed_vehicle_loses_its_account(tmp_path):
    set_up(tmp_path)
    kept = [tmp_path / 'vehicles/007' / name for name in ('mqtt-password', 'broker-ca.crt')]
    before = [path.read_bytes() for path in kept]
    set_up(tmp_path, ('"Van +1/#"', 'Van 2'))
    assert [path.read_bytes() for path in kept] == before
    assert b'PRIVATE' not in before[1]
    accounts = (tmp_path / 'broker/passwords').read_text().splitlines()
    assert [line.partition(':')[0] for line in accounts] == ['@centre', 'Van%202', '007']
    assert not (tmp_path / 'vehicles/Van%20%2B1%2F%23/mqtt-password').exists()
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob('*') if path.is_file())


@pytest.mark.parametrize(
    ('old', 'new', 'words'),
    [
        ('"007"', '"Van +1/#"', 'line 2.*twice'),
        ('"007"', '".."', 'empty or too long'),
        ('contacts:', 'contact:', 'Did you mean "contacts"'),
        ('"localhost"', 'other.example', 'Every vehicle then needs'),
        ('"localhost"', 'localhost:8883', 'its own key'),
        ('port: 8883', 'username: "007"', 'with "@"'),
    ],
)
def test_a_mistake_is_named_and_changes_no_account(tmp_path, old, new, words):
    set_up(tmp_path)
    before = (tmp_path / 'broker/passwords').read_bytes()
    with pytest.raises(UserError, match=words):
        set_up(tmp_path, (old, new))
    assert (tmp_path / 'broker/passwords').read_bytes() == before


def test_a_damaged_or_newer_database_is_refused(tmp_path):
    sqlite3.connect(tmp_path / 'centre.sqlite').execute(
        'PRAGMA user_version = 2'
    ).connection.close()
    with pytest.raises(UserError, match='upgrade'):
        open_database(tmp_path)
    (tmp_path / 'centre.sqlite').write_bytes(b'damage' * 1000)
    with pytest.raises(UserError, match='Restore it'):
        open_database(tmp_path)
