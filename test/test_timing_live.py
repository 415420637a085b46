"""Real nodes with a disk that does not answer, a slow filter, and a suspend."""

import pytest

from harness.injection import Injection, slowed
from rssi_common.causes import Level
from rssi_common.journal import read_journal, verify_journal
from rssi_common.ros import topics
from rssi_msgs import msg

pytestmark = pytest.mark.slow


def inject(tmp_path, monkeypatch, **options):
    injection = Injection(tmp_path, **options)
    for name, value in injection.environment.items():
        monkeypatch.setenv(name, value)
    return injection


def causes(conditions):
    return {(each.cause.name, each.cause.subject) for each in conditions}


def test_an_alarm_passes_a_stalled_disk_and_a_slow_filter_is_not_secure(
    start_trip, tmp_path, monkeypatch
):
    injection = inject(tmp_path, monkeypatch)
    trip = start_trip(filter={'watchdog_s': 0})
    with slowed(trip.system.processes['filter'].pid, 1.5, 0.001):
        late = ('monitoring_lost', 'delay')
        assert not trip.alarm.wait_for(lambda state: late in causes(state.conditions)).secure
    credential = msg.Credential(operator_name='driver', secret='open sesame')
    while not trip.alarm.wait_for(lambda state: state.secure or state.sounding).secure:
        # On a busy computer the delay lasts long enough to be an alarm, which latches.
        trip.client.call(topics.ACKNOWLEDGE, topics.ACKNOWLEDGE.type.Request(credential=credential))

    injection.slow_disk(600)
    before, journal = dict(trip.system.processes), trip.vehicle.data_path / 'journal.jsonl'
    trip.truck.play('steal', 'package1')
    raised = trip.events.wait_for(lambda event: event.level.value == Level.ALARM and event.package)
    trip.alarm.wait_for(lambda state: ('storage_failed', 'journal') in causes(state.faults))
    assert trip.system.processes == before

    trip.truck.play('put_back', 'package1')
    before['detector'].kill()
    restart = trip.events.wait_for(lambda event: event.kind == 'started')
    state = trip.alarm.wait_for(lambda state: state.journal_sequence >= restart.sequence)
    assert (state.packages[0].cause.name, state.sounding) == ('outside', True)
    injection.slow_disk(0)
    trip.alarm.wait_for(lambda _: restart.id in [event.id for event in read_journal(journal)])
    assert raised.id in [event.id for event in read_journal(journal)]
    assert verify_journal(journal).problem == ''


def test_after_a_suspend_tags_are_heard_and_the_time_asleep_counts(
    start_trip, tmp_path, monkeypatch
):
    injection = inject(tmp_path, monkeypatch, can_suspend=True)
    trip = start_trip(**{node: {'watchdog_s': 0} for node in ('driver', 'filter', 'detector')})
    credential = msg.Credential(operator_name='driver', secret='open sesame')
    request = topics.AUTHORIZE_REMOVAL.type.Request(
        credential=credential, package='package2', duration_s=300.0, reason='inspection'
    )
    assert trip.client.call(topics.AUTHORIZE_REMOVAL, request).success
    injection.suspend([process.pid for process in trip.system.processes.values()], 16)
    gap = trip.events.wait_for(lambda event: event.kind == 'gap' and event.duration_s > 15)
    woken = trip.alarm.wait_for(lambda state: state.journal_sequence >= gap.sequence)
    assert woken.packages[1].release_remaining_s < 285
    trip.truck.play('steal', 'package1')
    state = trip.alarm.wait_for(lambda state: state.packages[0].level.value == Level.ALARM)
    assert state.packages[0].cause.name == 'outside'
    events = read_journal(trip.vehicle.data_path / 'journal.jsonl')
    assert not {event.cause for event in events} & {'authentication_failed', 'anchor_forged'}
