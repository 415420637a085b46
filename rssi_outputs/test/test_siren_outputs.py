"""When the siren sounds, and its relay and command, on real ports and processes."""

import os
import sys
import time

import psutil
import pytest

from rssi_outputs.siren.decision import ALARM, NO_HEARTBEAT, SirenDecision
from rssi_outputs.siren.outputs import RETEST_S, Command, Relay
from rssi_outputs.siren.settings import SirenSettings


def update_until(output, reason, now_s, condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        output.update(reason, now_s)
        time.sleep(0.01)


def test_it_sounds_for_an_alarm_and_for_silence_but_not_once_acknowledged():
    decision = SirenDecision(SirenSettings(heartbeat_s=5, start_s=15), now_s=100)
    assert (decision.reason(114), decision.reason(116)) == ('', NO_HEARTBEAT)
    decision.update(False, 120)
    assert (decision.reason(124.9), decision.reason(125.1)) == ('', NO_HEARTBEAT)
    decision.update(True, 130)
    assert (decision.reason(130), decision.reason(1000)) == (ALARM, ALARM)
    decision.update(False, 1000)
    assert decision.reason(1000) == ''


def test_it_is_wanted_only_with_an_output():
    assert not SirenSettings().wanted
    assert SirenSettings(serial='/dev/ttyUSB0').wanted
    with pytest.raises(ValueError, match='hex bytes'):
        SirenSettings(on_hex='on', off_hex='off')


@pytest.mark.parametrize('fail_safe', [False, True])
def test_the_lines_of_a_port_switch_the_relay(fail_safe):
    relay = Relay(SirenSettings(serial='loop://', fail_safe=fail_safe))
    for reason in '', ALARM, '':
        relay.update(reason, 0)
        assert relay.port.dsr == relay.port.cts == (bool(reason) != fail_safe)


def test_an_unplugged_relay_is_a_problem_and_catches_up_when_it_is_back(tmp_path):
    port = tmp_path / 'relay'
    relay = Relay(SirenSettings(serial=str(port), on_hex='A0 01 01 A2', off_hex='A0 01 00 A1'))
    for now_s in 0, 10:
        relay.update(ALARM, now_s)
        assert str(port) in relay.problem
        board, computer = os.openpty()
        port.symlink_to(os.ttyname(computer))
        relay.update(ALARM, now_s + 1)
        assert (os.read(board, 4).hex(), relay.problem) == ('a00101a2', '')
        relay.update('', now_s + 1)
        assert os.read(board, 4).hex() == 'a00100a1'
        port.unlink()
        os.close(board)
        os.close(computer)


def test_a_command_gets_its_arguments_as_text_and_is_repeated(tmp_path):
    script = (
        'import os, sys; print(os.environ["RSSI_GUARD_REASON"], sys.argv[1], file=open("log", "a"))'
    )
    log = tmp_path / 'log'
    log.touch()
    settings = SirenSettings(
        command=(sys.executable, '-c', script, '$(id); *'),
        off_command=(sys.executable, '-c', script, 'off'),
    )
    command = Command(settings, tmp_path)
    update_until(command, ALARM, 0, lambda: log.read_text().count('\n') == 1)
    update_until(command, NO_HEARTBEAT, 2, lambda: log.read_text().count('\n') == 2)
    command.close()
    assert log.read_text() == 'alarm $(id); *\nno_heartbeat $(id); *\n off\n'
    assert command.problem == ''


@pytest.mark.slow
def test_silence_ends_a_command_and_what_it_started(tmp_path):
    script = 'trap "" TERM; sleep 600 & echo $! > next; mv next pid; wait'
    command = Command(SirenSettings(command=('sh', '-c', script)), tmp_path)
    update_until(command, ALARM, 0, (tmp_path / 'pid').exists)
    player = psutil.Process(int((tmp_path / 'pid').read_text()))

    def ended():
        try:
            return player.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    update_until(command, '', 1, ended)


def lines_in(log):
    return log.read_text().split() if log.exists() else []


def test_a_command_works_only_once_its_self_test_has_passed(tmp_path):
    note = 'echo $RSSI_GUARD_REASON >> log; exec sleep 600'
    settings = SirenSettings(
        command=('sh', '-c', note), off_command=('sh', '-c', 'echo off >> log')
    )
    command, log = Command(settings, tmp_path), tmp_path / 'log'
    update_until(command, '', 0, lambda: lines_in(log))
    command.update('', settings.test_s - 0.1)
    assert (command.works, command.problem) == (False, '')
    update_until(command, '', settings.test_s, lambda: lines_in(log) == ['test', 'off'])
    assert command.works
    command.update('', 100_000)
    command.close()
    assert lines_in(log) == ['test', 'off']


def test_a_command_without_its_device_fails_before_any_alarm_and_is_tested_again(tmp_path):
    command = Command(SirenSettings(command=('test', '-e', 'device')), tmp_path)
    update_until(command, '', 0, lambda: command.problem)
    assert not command.works
    (tmp_path / 'device').touch()
    update_until(command, '', RETEST_S, lambda: command.works)


def test_an_alarm_does_not_wait_for_the_self_test(tmp_path):
    note = 'echo $0 >> log; exec sleep 600'
    settings = SirenSettings(
        command=('sh', '-c', note, 'loud'), test_command=('sh', '-c', note, 'quiet')
    )
    command, log = Command(settings, tmp_path), tmp_path / 'log'
    update_until(command, '', 0, lambda: lines_in(log))
    update_until(command, ALARM, 0, lambda: lines_in(log) == ['quiet', 'loud'])
    command.close()


def test_a_quiet_test_does_not_hide_that_the_real_command_fails(tmp_path):
    settings = SirenSettings(command=('false',), test_command=('sh', '-c', 'echo x >> log'))
    command = Command(settings, tmp_path)
    update_until(command, ALARM, 0, lambda: command.problem)
    update_until(command, '', RETEST_S, (tmp_path / 'log').exists)
    command.update('', RETEST_S + settings.test_s)
    assert not command.works


def test_a_failing_off_command_is_repeated_without_a_sound(tmp_path):
    settings = SirenSettings(
        command=('sh', '-c', 'echo on >> log'), off_command=('sh', '-c', 'echo off >> log; exit 1')
    )
    command, log = Command(settings, tmp_path), tmp_path / 'log'
    update_until(command, '', 0, lambda: command.problem)
    update_until(command, '', RETEST_S, lambda: len(lines_in(log)) == 3)
    assert (lines_in(log), command.works) == (['on', 'off', 'off'], False)


def test_a_missing_or_failing_command_is_a_problem(tmp_path):
    assert 'not a program' in Command(SirenSettings(command=('./horn',)), tmp_path).problem
    command = Command(SirenSettings(command=('false',)), tmp_path)
    update_until(command, ALARM, 0, lambda: command.problem)
    assert command.problem == 'false ended with code 1'
