"""Sensors' findings in the guard, and the parked state and detours through restarts."""

import pytest
from guard_bench import EPOCH, Bench

from movement_detector.custody.saved import SavedState
from rssi_common.causes import Cause, Level
from rssi_common.events import Position
from rssi_common.sensor_report import Finding, Report

OFF_ROUTE = Finding(Level.ALARM, Cause.OFF_ROUTE, '900 m from the route')
YARD = Position(48.1, 9.0)


def tell(bench, *findings, sensor='route', **fields):
    bench.guard.on_sensor_report(sensor, Report(findings, **fields))
    return bench.run(1)


def test_an_alarm_is_raised_once_and_stays_until_it_is_acknowledged_and_gone():
    bench = tell(tell(Bench().armed(), OFF_ROUTE), OFF_ROUTE)
    assert bench.raised(Level.ALARM) == [('', 'off_route')]
    bench.act('acknowledge')
    assert tell(bench, sensor='dose').guard.level is Level.ALARM
    assert tell(bench).guard.level is Level.NORMAL


def test_a_sensor_that_stops_is_a_fault_and_its_findings_end_later():
    bench = tell(Bench().armed(), OFF_ROUTE._replace(level=Level.WARNING)).run(10)
    assert bench.raised(Level.FAULT) == [('', 'node_lost:route')]
    assert (bench.guard.level, bench.guard.reports.fresh(bench.guard.now)) == (Level.WARNING, {})
    assert bench.run(21).guard.level is Level.NORMAL


def test_an_acknowledged_alarm_does_not_sound_again_after_a_restart():
    bench = tell(Bench().armed(), OFF_ROUTE)
    bench.act('acknowledge')
    bench = tell(tell(bench.restarted()).run(10), OFF_ROUTE)
    assert (bench.guard.level, bench.guard.sounding) == (Level.ALARM, False)


def test_arm_repeats_what_a_sensor_says():
    bench = tell(Bench().armed(), sensor='dose', at_arming='A loss of 30% would be seen.')
    assert bench.act('arm', force=True).message.endswith('. A loss of 30% would be seen')


def test_parking_is_refused_if_nothing_would_watch_or_a_door_is_open():
    bench = Bench().armed()
    assert 'route node is not running' in bench.act('park').message
    tell(bench).guard.on_door(True)
    assert 'door is open' in bench.act('park').message
    bench.guard.on_door(False)
    assert bench.act('park').message.startswith('parked. There is no fix')
    bench.guard.on_fix(YARD)
    bench.guard.on_fix(Position(1, 1))
    assert bench.guard.mode.parked_position == YARD


def test_parking_and_a_detour_survive_by_the_snapshot_or_by_the_journal_alone():
    bench = tell(Bench().armed())
    bench.guard.on_fix(YARD)
    assert bench.act('park').success
    assert bench.act('approve_detour', duration_s=100).success
    from_journal = SavedState()
    for event in bench.events:
        from_journal.apply(event)
    for again in bench.restarted(off_s=30), Bench(from_journal, bench.stamp + 30):
        assert (again.guard.mode.parked, again.guard.mode.parked_position) == (True, YARD)
        assert again.guard.detour_remaining_s == pytest.approx(70)
        assert again.act('unpark').success
        assert not again.act('unpark').success
        assert again.act('approve_detour', undo=True).success
        assert not again.restarted().guard.detour_remaining_s
    assert not bench.restarted(off_s=101).guard.detour_remaining_s
    assert not Bench(bench.guard.save(), EPOCH - 9000).guard.detour_remaining_s
