"""How an AlarmState is put into words."""

import json
import math
from dataclasses import asdict

from hypothesis import given
from hypothesis import strategies as st

from rssi_common.causes import Custody, Level
from rssi_common.overview import Standing, event_in_words, overview_of
from rssi_msgs import msg


def package(name, level=Level.NORMAL, custody=Custody.GUARDED, cause='', **condition):
    conditions = [msg.Condition(cause=msg.Cause(name=cause), **condition)] if cause else []
    return msg.PackageState(
        name=name,
        level=msg.Level(value=int(level)),
        custody=msg.Custody(value=int(custody)),
        conditions=conditions,
        battery_v=math.nan,
    )


def state(packages, level=Level.NORMAL, **fields):
    return msg.AlarmState(packages=packages, level=msg.Level(value=int(level)), **fields)


def test_the_urgent_package_comes_first_and_keeps_its_number():
    stolen = package('drum', Level.ALARM, cause='outside', present=True)
    overview = overview_of(state([package('gauge'), stolen], Level.ALARM, sounding=True))
    assert (overview.headline, overview.summary) == ('Alarm', ['drum: outside the cargo box'])
    assert [(line.number, line.name) for line in overview.packages] == [(2, 'drum'), (1, 'gauge')]


def test_an_acknowledged_alarm_says_by_whom():
    held = package('drum', Level.ALARM, cause='seal_broken', present=True, acknowledged_by='driver')
    overview = overview_of(state([held], Level.ALARM))
    assert overview.standing is Standing.ALARM
    assert overview.summary == ['drum: seal broken, acknowledged by driver']


def test_a_hundred_alarms_fit_the_banner():
    packages = [package(f'p{n}', Level.ALARM, cause='silent', present=True) for n in range(100)]
    assert overview_of(state(packages, Level.ALARM)).summary[2:] == ['and 98 more']


def test_an_empty_message_is_not_good_news():
    overview = overview_of(msg.AlarmState())
    assert (overview.headline, overview.summary) == ('Not guarded', ['No package is listed'])


@given(st.sampled_from(Level), st.sampled_from(Custody), st.booleans())
def test_only_a_guarded_and_normal_package_is_secure(level, custody, secure):
    overview = overview_of(state([package('drum', level, custody)], level, secure=secure))
    fine = level is Level.NORMAL and custody is Custody.GUARDED
    assert (overview.packages[0].standing is Standing.SECURE) == fine
    assert secure or overview.standing is not Standing.SECURE
    json.dumps(asdict(overview), allow_nan=False)


def test_an_event_names_its_operator():
    event = msg.SecurityEvent(
        kind='acknowledged',
        package='drum',
        level=msg.Level(value=msg.Level.ALARM),
        cause=msg.Cause(name='seal_broken'),
        operator_name='driver',
    )
    assert event_in_words(event) == 'drum: Alarm acknowledged, seal broken (by driver)'


def test_the_newest_sounding_alarm_comes_first():
    def alarm(cause, second, by=''):
        made = msg.Condition(level=msg.Level(value=Level.ALARM), present=True, acknowledged_by=by)
        made.cause.name, made.since.sec = cause, second
        return made

    packages = [package(f'drum{number}', Level.ALARM) for number in range(5)]
    for each in packages:
        each.conditions = [alarm('outside', 10, by='driver')]
    packages[3].conditions = [alarm('outside', 20)]
    packages[4].conditions = [alarm('outside', 10, by='driver'), alarm('seal_broken', 30)]
    whole = state(packages, Level.ALARM, sounding=True)
    whole.conditions = [alarm('external', 5, by='driver')]
    overview = overview_of(whole)
    assert overview.summary == ['drum4: seal broken', 'drum3: outside the cargo box', 'and 4 more']
    assert [len(line.sounding_alarms) for line in overview.packages] == [1, 1, 0, 0, 0]


def test_only_guarded_packages_are_counted_and_deliveries_come_last():
    gone = package('drum', Level.UNKNOWN, Custody.DELIVERED)
    overview = overview_of(state([gone, package('gauge')], secure=True))
    assert overview.summary == ['1 package guarded, 1 delivered']
    assert [line.name for line in overview.packages] == ['gauge', 'drum']


def test_deliveries_do_not_hide_a_release():
    gone = [package(f'p{n}', Level.UNKNOWN, Custody.DELIVERED) for n in range(20)]
    out = package('drum', Level.UNKNOWN, Custody.RELEASED)
    assert overview_of(state([*gone, out], Level.UNKNOWN)).summary[0].startswith('drum: released')
    assert overview_of(state(gone, Level.UNKNOWN)).summary == ['Every package is delivered']


def test_a_missing_package_stays_on_top_when_the_rest_is_secure():
    lost = package('drum', Level.UNKNOWN, Custody.MISSING)
    overview = overview_of(state([package('gauge'), lost], secure=True))
    assert (overview.headline, overview.packages[0].text) == ('Guarded; 1 missing', 'missing')
    overview = overview_of(state([package('gauge'), lost], Level.UNKNOWN))
    assert (overview.headline, overview.summary) == ('1 package missing', ['drum: missing'])


def test_releasing_a_stolen_package_does_not_say_that_it_is_back():
    gone = package('drum', Level.ALARM, Custody.DELIVERED, cause='outside', present=False)
    assert overview_of(state([gone], Level.ALARM)).summary == [
        'drum: outside the cargo box; now delivered'
    ]
