"""The centre's own state, in SQLite. Every time is in seconds since 1970."""

import sqlite3
from pathlib import Path

from rssi_common.errors import UserError

VERSION = 1
FILE_NAME = 'centre.sqlite'

_SCHEMA = f"""
BEGIN;
CREATE TABLE vehicles (
    name TEXT PRIMARY KEY,
    enrolled_at REAL NOT NULL,
    first_sequence INTEGER,              -- the length of its journal when it was first heard
    expected INTEGER NOT NULL DEFAULT 0,
    heard_at REAL,
    heartbeat BLOB,                      -- the last one, as it arrived
    latitude_deg REAL,
    longitude_deg REAL,
    located_at REAL
);
CREATE TABLE mirrors (vehicle TEXT PRIMARY KEY, copy INTEGER NOT NULL, problem TEXT NOT NULL);
CREATE TABLE pending_records (           -- received, and not yet in a mirrored journal
    vehicle TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    line BLOB NOT NULL,
    PRIMARY KEY (vehicle, sequence)
);
CREATE TABLE incidents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    vehicle TEXT NOT NULL,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    opened_at REAL NOT NULL,
    found_at REAL NOT NULL,
    taken_by TEXT,
    closed_at REAL,
    outcome TEXT,
    step INTEGER NOT NULL DEFAULT 0,     -- how many times a contact has been chosen
    next_step_at REAL                    -- NULL once nobody more is to be told
);
CREATE INDEX open_incidents ON incidents (vehicle, kind) WHERE closed_at IS NULL;
CREATE INDEX closed_incidents ON incidents (closed_at) WHERE closed_at IS NOT NULL;
CREATE INDEX escalating ON incidents (next_step_at) WHERE next_step_at IS NOT NULL;
CREATE TABLE losses (
    incident INTEGER NOT NULL REFERENCES incidents,
    vehicle TEXT NOT NULL,
    package TEXT NOT NULL,
    cause TEXT NOT NULL,
    subject TEXT NOT NULL,
    stamp REAL NOT NULL
);
CREATE INDEX losses_by_package ON losses (vehicle, package, cause, subject, stamp);
CREATE INDEX losses_by_incident ON losses (incident);
CREATE TABLE notes (
    incident INTEGER NOT NULL REFERENCES incidents,
    at REAL NOT NULL,
    operator TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX notes_by_incident ON notes (incident);
CREATE TABLE notifications (
    incident INTEGER NOT NULL REFERENCES incidents,
    contact TEXT NOT NULL,
    due_at REAL,                         -- NULL while there is nothing to send
    failures INTEGER NOT NULL DEFAULT 0, -- in a row
    problem TEXT NOT NULL DEFAULT '',
    sent_at REAL,                        -- the first time
    PRIMARY KEY (incident, contact)
);
CREATE INDEX unsent ON notifications (contact, due_at) WHERE due_at IS NOT NULL;
PRAGMA user_version = {VERSION};
COMMIT;
"""


def open_database(folder: Path) -> sqlite3.Connection:
    """Open or make the database. A commit is on the disk when it returns."""
    path = folder / FILE_NAME
    path.touch(0o600)
    database = sqlite3.connect(path, check_same_thread=False)
    database.row_factory = sqlite3.Row
    try:
        database.executescript('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;')
        version = database.execute('PRAGMA user_version').fetchone()[0]
        if not version:
            database.executescript(_SCHEMA)
    except sqlite3.Error as error:
        raise UserError(f'{path}: {error}. Restore it, or move it away to start afresh') from None
    if version > VERSION:
        raise UserError(f'{path} is of version {version}: upgrade rssi-guard')
    return database
