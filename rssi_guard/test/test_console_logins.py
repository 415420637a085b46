"""Sessions, and which Host headers mean us."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rssi_guard.console import logins
from rssi_guard.console.access import is_ours
from rssi_guard.console.logins import Sessions
from rssi_guard.console.settings import ConsoleSettings


def test_a_session_keeps_reading_after_its_secret_is_forgotten():
    sessions = Sessions(login_s=900)
    token = sessions.open('driver', 'a secret', 0)
    assert sessions.find(token, 899).secret == 'a secret'
    assert sessions.find(token, 901).secret is None
    assert sessions.find(token, logins.UNUSED_S).operator == 'driver'
    assert sessions.find(token, 3 * logins.UNUSED_S) is None


def test_a_session_does_not_show_its_secret():
    sessions = Sessions(login_s=900)
    assert 'hidden' not in repr(sessions.find(sessions.open('driver', 'hidden', 0), 0))


def test_one_session_too_many_ends_the_least_used():
    sessions = Sessions(login_s=900)
    tokens = [sessions.open('driver', 'x', time_s) for time_s in range(logins.MAX_SESSIONS)]
    sessions.find(tokens[0], 100)
    sessions.open('driver', 'x', 101)
    assert [token for token in tokens if not sessions.find(token, 102)] == [tokens[1]]


@pytest.mark.parametrize('host', ['localhost:8770', '127.0.0.1', '[::1]:80', 'CAB.example:8770'])
def test_our_hosts(host):
    assert is_ours(host, ['cab.example'])


@pytest.mark.parametrize(
    'host', ['', 'other.example', '127.0.0.1.other.example', 'localhost.example:1', '[::1', 'a:b']
)
def test_other_hosts(host):
    assert not is_ours(host, ['cab.example'])


@given(st.text())
def test_no_header_passes_for_us_with_another_site_in_it(text):
    assert not is_ours(f'other.example.{text.replace("@", "")}', [])


def test_only_loopback_without_a_name_is_local():
    assert ConsoleSettings().local_only
    assert not ConsoleSettings(host='0.0.0.0').local_only
    assert not ConsoleSettings(names='cab.example').local_only
