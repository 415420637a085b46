"""The step that the page offers at each point of a day."""

import pytest

from rssi_common.causes import Custody, Level
from rssi_common.events import Event
from rssi_common.overview import overview_of
from rssi_common.ros.to_messages import event_message
from rssi_common.shipment import Package, Shipment, Stop
from rssi_console.web.history import just_cleared
from rssi_console.web.next_step import next_steps
from rssi_msgs import msg

SHIPMENT = Shipment(
    stops=(Stop('Clinic'), Stop('Works')),
    packages=(
        Package('a', consignee='X', stop='Clinic'),
        Package('b', consignee='Y', stop='Clinic'),
    ),
)


def package(name, custody='guarded', level='normal', cause='', tag='tag'):
    state = msg.PackageState(name=name, tag=tag)
    state.custody.value = Custody[custody.upper()].value
    condition = msg.Condition(level=msg.Level(value=Level[level.upper()].value), present=True)
    condition.cause.name = cause
    if level == 'fault':
        state.faults = [condition]
    elif cause:
        state.level, state.conditions = condition.level, [condition]
    return state


def usual_buttons(packages, **state):
    state = msg.AlarmState(packages=packages, **{'shipment_open': True} | state)
    return [step.buttons[0].label for step in next_steps(overview_of(state, SHIPMENT))]


@pytest.mark.parametrize(
    ('packages', 'state', 'label'),
    [
        ([], {'shipment_open': False}, 'Load a consignment'),
        ([package('a', 'missing')], {'shipment_open': False}, 'Load a consignment'),
        ([package('a', 'waiting'), package('b', 'waiting', tag='')], {}, 'Pair tags'),
        ([package('a', 'waiting'), package('b', 'untagged', tag='')], {}, 'Check and arm'),
        ([package('a')], {'next_stop': 'Clinic'}, 'Begin the stop'),
        ([package('a')], {'next_stop': 'A stop that is not known yet'}, 'Begin the stop'),
        ([package(name, 'released') for name in 'ab'], {'stop': 'Clinic'}, 'Hand over to X'),
        ([package('a', 'signed_off'), package('b', 'released')], {'stop': 'Clinic'}, 'Hand over'),
        ([package('a', 'signed_off')], {'stop': 'Clinic'}, 'End the stop'),
        ([package('a', 'guarded', 'warning', 'left_aboard')], {}, 'Keep aboard'),
        ([package('a', 'delivered'), package('b', 'missing')], {}, 'Close the shipment'),
    ],
)
def test_the_day_s_step(packages, state, label):
    assert usual_buttons(packages, **state) == [label]


def test_an_alarm_comes_before_a_flat_battery_and_neither_hides_the_day_s_step():
    flat = package('a', level='fault', cause='low_battery')
    stolen = package('b', level='alarm', cause='outside')
    assert usual_buttons([flat], next_stop='Clinic') == ['Swap the tag', 'Begin the stop']
    assert usual_buttons([flat, stolen], next_stop='Clinic')[0] == 'Declare missing'


@pytest.mark.parametrize(
    ('kinds', 'now', 'offered'),
    [
        ('raised acknowledged cleared', 60, 'a'),
        ('raised acknowledged cleared', 600, ''),
        ('raised acknowledged', 60, ''),
        ('raised false_alarm acknowledged cleared', 60, ''),
        ('raised acknowledged cleared false_alarm', 60, ''),
        ('raised false_alarm cleared raised acknowledged cleared', 60, 'a'),
    ],
)
def test_an_alarm_that_has_just_cleared_can_still_be_declared_false(kinds, now, offered):
    events = [Event(kind, package='a', level=Level.ALARM) for kind in reversed(kinds.split())]
    assert just_cleared(list(map(event_message, events)), now) == offered
