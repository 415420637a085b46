"""The uplink's client against a real Mosquitto."""

import json
import socket
import threading
import time
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest
from control_centre import VEHICLE_NAME, running_centre, wait_until

from rssi_common import journal
from rssi_common.clock import steady_time
from rssi_common.events import Event
from rssi_common.vehicle import load_vehicle
from rssi_msgs import msg
from rssi_outputs.uplink import client as client_module
from rssi_outputs.uplink.client import UplinkClient
from rssi_outputs.uplink.from_messages import state_from_message
from rssi_outputs.uplink.settings import UplinkSettings

pytestmark = pytest.mark.slow


@pytest.fixture
def limits():
    return ''


@pytest.fixture
def centre(tmp_path, limits):
    with running_centre(tmp_path, limits) as running:
        yield running


@pytest.fixture
def vehicle(centre):
    path = centre.folder / 'vehicle.yaml'
    path.write_text(
        json.dumps({'version': 1, 'name': VEHICLE_NAME, 'uplink': centre.uplink_section})
    )
    (centre.folder / 'data').mkdir()
    return load_vehicle(path)


@pytest.fixture
def log(vehicle):
    return journal.Journal(vehicle.data_path / journal.FILE_NAME, journal.Head())


def add_events(log, count=1):
    log.add([Event('released') for _ in range(count)])
    log.sync()


def test_every_event_of_an_hour_without_the_broker_arrives_in_order(
    centre, vehicle, log, monkeypatch
):
    monkeypatch.setattr(client_module, 'LONGEST_RETRY_S', 0.5)
    skipped_s = 0

    def start():
        settings = vehicle.settings(UplinkSettings)
        return closing(UplinkClient(vehicle, settings, lambda: time.monotonic() + skipped_s))

    with start() as link:
        add_events(log, 3)
        centre.inbox['events'].wait_for(lambda event: event['sequence'] == 3)
        centre.stop()
        wait_until(lambda: not link.connected)
        for _ in range(30):
            skipped_s += 60
            add_events(log, 6)
        assert 'out of reach' in link.problem
    with start() as link:  # the vehicle restarts half-way through
        for _ in range(30):
            skipped_s += 60
            add_events(log, 6)
        centre.start()
        centre.inbox['events'].wait_for(lambda event: event['sequence'] == 363)
        wait_until(lambda: link.connected and not link.problem)
    assert centre.numbers() == list(range(1, 364))

    with start():
        before = len(centre.inbox['events'].messages)
        add_events(log)
        centre.inbox['events'].wait_for(lambda event: event['sequence'] == 364)
        assert len(centre.inbox['events'].messages) == before + 1


@pytest.mark.parametrize(
    ('change', 'problem'),
    [
        ({'ca_file': 'untrusted.crt'}, 'certificate is not trusted'),
        ({'ca_file': ''}, 'certificate is not trusted'),
        ({'host': 'localhost'}, 'certificate is not trusted: Hostname mismatch'),
        ({'username': 'nobody'}, 'refuses the connection'),
        ({'username': 'guest'}, 'refuses messages'),
        ({'password_file': 'absent'}, 'cannot read'),
        ({'password_file': 'acl'}, 'chmod 600'),
    ],
)
def test_a_wrong_setup_is_named_and_loses_no_event(centre, vehicle, log, change, problem):
    add_events(log)
    (centre.folder / 'acl').chmod(0o644)
    settings = vehicle.settings(UplinkSettings)
    with closing(UplinkClient(vehicle, replace(settings, **change))) as link:
        wait_until(lambda: link.problem)
        assert problem in link.problem
        assert 'sesame' not in link.problem
        assert not link.connected
    assert not centre.inbox['events'].messages
    with closing(UplinkClient(vehicle, settings)):
        assert centre.inbox['events'].wait_for()['sequence'] == 1


def test_a_client_certificate_or_a_plain_local_broker_will_do(centre, vehicle, log):
    certificate = {'certificate_file': 'van.crt', 'key_file': 'van.key', 'password_file': ''}
    for change in (
        {'port': centre.mutual_port, **certificate},
        {'port': centre.plain_port, 'tls': False},
    ):
        add_events(log)
        with closing(UplinkClient(vehicle, replace(vehicle.settings(UplinkSettings), **change))):
            centre.inbox['events'].wait_for(lambda event: event['sequence'] == log.head.sequence)
    assert centre.numbers() == [1, 2]


def mass_alarm(count):
    alarm = msg.Level(value=msg.Level.ALARM)
    silent = [msg.Condition(level=alarm, cause=msg.Cause(name='silent'))]
    packages = [
        msg.PackageState(name=f'p{n}', level=alarm, conditions=silent) for n in range(count)
    ]
    return partial(state_from_message, msg.AlarmState(level=alarm, packages=packages))


@pytest.mark.parametrize(
    'limits',
    [
        'max_packet_size 20000',
        'message_size_limit 70000',  # which the broker does not announce
        'max_inflight_messages 1',
        'retain_available false',
        'max_qos 0',
        'max_keepalive 10',
    ],
)
def test_a_mass_alarm_and_an_oversized_event_get_through_a_broker_s_limits(
    centre, vehicle, log, limits
):
    log.add([Event('listed', detail='x' * 80_000)])
    add_events(log, 40)
    limited = {'port': centre.limited_port, 'tls': False, 'keepalive_s': 60}
    with closing(
        UplinkClient(vehicle, replace(vehicle.settings(UplinkSettings), **limited))
    ) as link:
        link.status_payloads.update(mass_alarm(600), steady_time())
        state = centre.inbox['state'].wait_for(lambda state: state['level'] == 'alarm', 20)
        centre.inbox['heartbeat'].wait_for(lambda beat: beat['level'] == 'alarm')
        wait_until(lambda: len(centre.numbers()) == 41)
        assert not link.problem or 'message_size_limit' in limits
    assert sorted(centre.numbers()) == list(range(1, 42))
    assert len(state['packages']) + state['omitted']['packages'] == 600
    assert bool(state['omitted']['packages']) == ('size' in limits)
    centre.inbox['status'].wait_for(lambda status: status == 'stopped')


@pytest.mark.parametrize('backlog', [0, 5000], ids=['idle', 'sending'])
def test_two_vehicles_of_one_name_both_name_the_cause(centre, vehicle, log, backlog):
    add_events(log, backlog)
    settings = vehicle.settings(UplinkSettings)
    with (
        closing(UplinkClient(vehicle, settings)) as first,
        closing(UplinkClient(vehicle, settings)) as second,
    ):
        wait_until(lambda: 'same name' in first.problem and 'same name' in second.problem)


def test_it_keeps_to_a_strict_broker_and_reports_why_that_disconnects(vehicle, log):
    """A scripted broker, which confirms nothing and so shows how much is sent unconfirmed."""
    add_events(log, 5)
    kinds, bodies = [], []

    def serve(listener):
        with listener.accept()[0] as connection, connection.makefile('rb') as stream:
            while 'PINGREQ' not in kinds:
                kind, length, shift = stream.read(1)[0], 0, 0
                while (byte := stream.read(1)[0]) & 0x80:
                    length, shift = length | (byte & 0x7F) << shift, shift + 7
                bodies.append(stream.read(length | byte << shift))
                kinds.append({0x10: 'CONNECT', 0xC0: 'PINGREQ'}.get(kind, f'QoS {kind >> 1 & 3}'))
                if kind == 0x10:  # CONNACK: a receive maximum of 3, and a keep-alive of 1 s
                    connection.sendall(bytes.fromhex('2009 0000 06 210003 130001'))
            connection.sendall(bytes.fromhex('e001 8e'))  # DISCONNECT: session taken over
            stream.read()

    with socket.create_server(('127.0.0.1', 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        plain = {'port': listener.getsockname()[1], 'tls': False, 'keepalive_s': 3600}
        settings = replace(vehicle.settings(UplinkSettings), client_id='thing-12', **plain)
        with closing(UplinkClient(vehicle, settings)) as link:
            wait_until(lambda: link.problem)
            assert 'Session taken over' in link.problem
    assert kinds.count('QoS 1') == 3
    assert b'thing-12' in bodies[0]
