"""When the demo steals and ends, and when it counts as failed."""

import pytest

from rssi_guard.demo.scenario import IDLE_TIMEOUT_S, DemoScenario, DemoStep


def play(scenario, watching=lambda time_s: False, alarm_after_s=3, delivery_s=0, in_dialog=()):
    """Return when the theft came and when the demo ended, if within 1,000 s."""
    stolen_s = None
    for time_s in range(1000):
        if watching(time_s):
            scenario.page_seen(time_s)
        if time_s in in_dialog:
            scenario.dialog_s = time_s
        scenario.delivered_s = scenario.stop_s + delivery_s
        if stolen_s and time_s == stolen_s + alarm_after_s:
            scenario.alarms['gauge'] = time_s
        next_step = scenario.next_step(time_s)
        if next_step is DemoStep.END:
            return stolen_s, time_s
        if next_step is DemoStep.STEAL:
            stolen_s = time_s
    return stolen_s, None


def scenario(**changes):
    usual = {'quiet_s': 10, 'limit_s': 60, 'at_terminal': True, 'armed_s': 4}
    return DemoScenario('gauge', **usual | changes)


def test_left_alone_it_ends_on_the_alarm():
    alone = scenario()
    assert play(alone) == (15, 19)
    assert not alone.failure


def test_a_visitor_sees_the_theft_and_keeps_it_going():
    assert play(scenario(), watching=lambda time_s: time_s >= 12) == (23, None)
    assert play(scenario(), watching=lambda time_s: 12 <= time_s <= 500) == (23, 510)


def test_without_a_terminal_a_forgotten_page_does_not_keep_it_going():
    assert play(scenario(at_terminal=False), watching=lambda time_s: True) == (15, IDLE_TIMEOUT_S)


def test_a_visitor_who_acts_is_the_only_thief():
    assert play(scenario(acted_s=0), watching=lambda time_s: time_s <= 100) == (None, 110)


def test_the_thief_waits_for_a_visitor_who_is_logging_in():
    assert play(scenario(), lambda time_s: True, in_dialog=range(9, 24))[0] == 34
    assert play(scenario(), lambda time_s: True, delivery_s=7, in_dialog=range(18, 32))[0] == 41


def test_the_theft_follows_the_delivery_but_does_not_wait_for_ever():
    assert play(scenario(), delivery_s=7) == (21, 25)
    assert play(scenario(), delivery_s=999) == (29, 33)
    assert play(scenario(limit_s=36), delivery_s=999) == (22, 26)


def test_a_missed_theft_fails_at_the_limit():
    missed = scenario()
    assert play(missed, alarm_after_s=999) == (15, 60)
    assert missed.failure == 'no alarm for gauge'


def test_it_fails_if_nothing_is_armed():
    unarmed = scenario(armed_s=float('inf'))
    assert play(unarmed) == (None, 60)
    assert 'not armed' in unarmed.failure


@pytest.mark.parametrize(
    ('alarms', 'named'),
    [({'gauge': 9}, 'gauge'), ({'gauge': 12, 'drum': 12}, 'drum'), ({'': 11}, 'the vehicle')],
)
def test_any_other_alarm_fails_it(alarms, named):
    assert scenario(stolen_s=10, alarms=alarms).failure == f'false alarm for {named}'
