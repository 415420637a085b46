"""Sessions, and which Host headers mean us."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rssi_console.web.access import is_own_host
from rssi_console.web.sessions import (
    JOURNALLED_A_DAY,
    MAX_SESSIONS,
    UNUSED_S,
    DailyQuota,
    SessionStore,
)
from rssi_console.web.settings import ConsoleSettings


def test_a_session_keeps_reading_after_its_secret_is_forgotten():
    sessions = SessionStore(900, save=len)
    token = sessions.open('driver', 'salt', 'a secret', 0)
    assert sessions.find(token, 899).secret == 'a secret'
    assert sessions.find(token, 901).secret is None
    assert sessions.find(token, UNUSED_S).operator == 'driver'
    assert sessions.find(token, 3 * UNUSED_S) is None


def test_a_session_does_not_show_its_secret():
    sessions = SessionStore(900, save=len)
    assert 'hidden' not in repr(sessions.find(sessions.open('driver', 'salt', 'hidden', 0), 0))


def test_one_session_too_many_ends_the_least_used():
    sessions = SessionStore(900, save=len)
    tokens = [sessions.open('driver', 'salt', 'x', time_s) for time_s in range(MAX_SESSIONS)]
    sessions.find(tokens[0], 100)
    sessions.open('driver', 'salt', 'x', 101)
    assert [token for token in tokens if not sessions.find(token, 102)] == [tokens[1]]


def test_after_a_restart_a_session_reads_but_cannot_act_and_a_closed_one_stays_closed():
    saved = []
    sessions = SessionStore(900, saved.append)
    kept, closed = (sessions.open('driver', 'salt', 'hidden', 0) for _ in range(2))
    sessions.close(closed)
    assert not any(text.encode() in saved[-1] for text in (kept, 'hidden'))
    restarted = SessionStore(900, saved.append)
    for damaged in (b'', b'\xff', b'[]', b'{"version": 1, "sessions": {"a": 7}}', saved[-1][:-9]):
        restarted.restore(damaged, 0)
    restarted.restore(saved[-1], 0)
    assert (restarted.find(kept, 1).operator, restarted.find(kept, 1).secret) == ('driver', None)
    assert restarted.find(closed, 1) is None


def test_the_wrong_logins_that_are_journalled_are_bounded_each_day():
    quota = DailyQuota()
    assert sum(map(quota.try_acquire, range(0, 2 * 86_400, 3))) == 2 * JOURNALLED_A_DAY


@pytest.mark.parametrize('host', ['localhost:8770', '127.0.0.1', '[::1]:80', 'CAB.example:8770'])
def test_our_hosts(host):
    assert is_own_host(host, ['cab.example'])


@pytest.mark.parametrize(
    'host', ['', 'other.example', '127.0.0.1.other.example', 'localhost.example:1', '[::1', 'a:b']
)
def test_other_hosts(host):
    assert not is_own_host(host, ['cab.example'])


@given(st.text())
def test_no_header_passes_for_us_with_another_site_in_it(text):
    assert not is_own_host(f'other.example.{text.replace("@", "")}', [])


def test_only_loopback_without_a_name_is_local():
    assert ConsoleSettings().local_only
    assert not ConsoleSettings(host='0.0.0.0').local_only
    assert not ConsoleSettings(names='cab.example').local_only
