"""The uplink against a real Mosquitto on loopback, with TLS and passwords."""

import getpass
import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial

import pytest
from paho.mqtt import client as mqtt

from rssi_bringup.supervisor import Supervisor
from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.clock import steady_time
from rssi_common.events import Event
from rssi_common.ros import topics
from rssi_common.ros.client import Inbox
from rssi_common.vehicle import load_vehicle
from rssi_msgs import msg
from rssi_outputs.uplink import link as link_module
from rssi_outputs.uplink.link import Link
from rssi_outputs.uplink.messages import state_from_message
from rssi_outputs.uplink.settings import UplinkSettings
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import free_port, write_vehicle

ROOT = 'rssi-guard/Van%20%2B1%2F%23'
MOSQUITTO = shutil.which('mosquitto') or '/usr/sbin/mosquitto'


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Centre:
    """A broker, and a subscriber whose session outlasts the broker's restarts."""

    def __init__(self, folder, limits=''):
        self.folder, self.port, self._broker = folder, free_port(), None
        self.plain_port, self.mutual_port, self.limited_port = (free_port() for _ in range(3))
        for name in 'broker', 'van', 'stranger':
            self._run(
                'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 '
                f'-subj /CN={name} -addext subjectAltName=IP:127.0.0.1 '
                f'-keyout {name}.key -out {name}.crt'
            )
        (folder / 'passwords').write_text('van:open sesame\ncentre:centre\nguest:open sesame\n')
        self._run('mosquitto_passwd -U passwords')
        (folder / 'acl').write_text('user van\ntopic write #\nuser centre\ntopic read #\n')
        (folder / 'mosquitto.conf').write_text(
            f'user {getpass.getuser()}\npersistence true\nlog_dest none\n'
            f'listener {self.port} 127.0.0.1\ncertfile broker.crt\nkeyfile broker.key\n'
            f'listener {self.plain_port} 127.0.0.1\n'
            f'listener {self.mutual_port} 127.0.0.1\ncertfile broker.crt\nkeyfile broker.key\n'
            'cafile van.crt\nrequire_certificate true\nuse_identity_as_username true\n'
            'password_file passwords\nacl_file acl\n'
            f'listener {self.limited_port} 127.0.0.1\n{limits}\n'
        )
        (folder / 'password').touch(0o600)
        (folder / 'password').write_bytes(b'open sesame\r\n')
        self.inbox = {name: Inbox(name) for name in ('events', 'state', 'heartbeat', 'status')}

    def _run(self, command):
        subprocess.run(command.split(), cwd=self.folder, check=True, capture_output=True)

    def start(self):
        def listens():
            with suppress(OSError), socket.create_connection(('127.0.0.1', self.port)):
                return True

        self._broker = subprocess.Popen([MOSQUITTO, '-c', 'mosquitto.conf'], cwd=self.folder)
        wait_until(listens)

    def stop(self):
        self._broker.terminate()
        self._broker.wait()

    def subscriber(self, name, inbox):
        def on_message(_, __, message):
            topic = message.topic.removeprefix(f'{ROOT}/')
            payload = message.payload.decode()
            inbox[topic].put(payload if topic == 'status' else json.loads(payload))

        subscribed = []
        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.tls_set(self.folder / 'broker.crt')
        client.username_pw_set('centre', 'centre')
        client.reconnect_delay_set(1, 1)
        client.on_message = on_message
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect('127.0.0.1', self.port)
        client.subscribe('#', qos=1)
        client.loop_start()
        wait_until(lambda: subscribed)
        return client

    def numbers(self):
        """Return the events' numbers, with repeats dropped by id as a control centre would."""
        return list({e['id']: e['sequence'] for e in self.inbox['events'].messages}.values())


@pytest.fixture
def limits():
    return ''


@pytest.fixture
def centre(tmp_path, limits):
    with ExitStack() as cleanup:
        made = Centre(tmp_path, limits)
        made.start()
        cleanup.callback(made.stop)
        subscriber = made.subscriber('centre', made.inbox)
        cleanup.callback(subscriber.loop_stop)
        cleanup.callback(subscriber.disconnect)
        yield made


@pytest.fixture
def vehicle(centre):
    uplink = {'host': '127.0.0.1', 'port': centre.port, 'ca_file': 'broker.crt', 'heartbeat_s': 0.3}
    uplink |= {'username': 'van', 'password_file': 'password'}
    path = write_vehicle(centre.folder, ['a'], 1, DEMO_MODEL, name='Van +1/#', uplink=uplink)
    (centre.folder / 'data').mkdir()
    return load_vehicle(path)


@pytest.fixture
def log(vehicle):
    return journal.Journal(vehicle.data_path / journal.FILE_NAME, journal.Head())


def happen(log, count=1):
    log.add([Event('released') for _ in range(count)])
    log.sync()


def test_every_event_of_an_hour_without_the_broker_arrives_in_order(
    centre, vehicle, log, monkeypatch
):
    monkeypatch.setattr(link_module, 'LONGEST_RETRY_S', 0.5)
    skipped_s = 0

    def start():
        settings = vehicle.settings(UplinkSettings)
        return closing(Link(vehicle, settings, lambda: time.monotonic() + skipped_s))

    with start() as link:
        happen(log, 3)
        centre.inbox['events'].wait_for(lambda event: event['sequence'] == 3)
        centre.stop()
        wait_until(lambda: not link.connected)
        for _ in range(30):
            skipped_s += 60
            happen(log, 6)
        assert 'out of reach' in link.problem
    with start() as link:  # the vehicle restarts half-way through
        for _ in range(30):
            skipped_s += 60
            happen(log, 6)
        centre.start()
        centre.inbox['events'].wait_for(lambda event: event['sequence'] == 363)
        wait_until(lambda: link.connected and not link.problem)
    assert centre.numbers() == list(range(1, 364))

    with start():
        before = len(centre.inbox['events'].messages)
        happen(log)
        centre.inbox['events'].wait_for(lambda event: event['sequence'] == 364)
        assert len(centre.inbox['events'].messages) == before + 1


@pytest.mark.parametrize(
    ('change', 'problem'),
    [
        ({'ca_file': 'stranger.crt'}, 'certificate is not trusted'),
        ({'ca_file': ''}, 'certificate is not trusted'),
        ({'host': 'localhost'}, 'certificate is not trusted: Hostname mismatch'),
        ({'username': 'nobody'}, 'refuses the connection'),
        ({'username': 'guest'}, 'refuses messages'),
        ({'password_file': 'absent'}, 'cannot read'),
        ({'password_file': 'acl'}, 'chmod 600'),
    ],
)
def test_a_wrong_setup_is_named_and_loses_no_event(centre, vehicle, log, change, problem):
    happen(log)
    (centre.folder / 'acl').chmod(0o644)
    settings = vehicle.settings(UplinkSettings)
    with closing(Link(vehicle, replace(settings, **change))) as link:
        wait_until(lambda: link.problem)
        assert problem in link.problem
        assert 'sesame' not in link.problem
        assert not link.connected
    assert not centre.inbox['events'].messages
    with closing(Link(vehicle, settings)):
        assert centre.inbox['events'].wait_for()['sequence'] == 1


def test_a_client_certificate_or_a_plain_local_broker_will_do(centre, vehicle, log):
    certificate = {'certificate_file': 'van.crt', 'key_file': 'van.key', 'password_file': ''}
    for change in (
        {'port': centre.mutual_port, **certificate},
        {'port': centre.plain_port, 'tls': False},
    ):
        happen(log)
        with closing(Link(vehicle, replace(vehicle.settings(UplinkSettings), **change))):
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
    happen(log, 40)
    limited = {'port': centre.limited_port, 'tls': False, 'keepalive_s': 60}
    with closing(Link(vehicle, replace(vehicle.settings(UplinkSettings), **limited))) as link:
        link.bulletin.hear(mass_alarm(600), steady_time())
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
    happen(log, backlog)
    settings = vehicle.settings(UplinkSettings)
    with closing(Link(vehicle, settings)) as first, closing(Link(vehicle, settings)) as second:
        wait_until(lambda: 'same name' in first.problem and 'same name' in second.problem)


def test_it_keeps_to_a_strict_broker_and_reports_why_that_disconnects(vehicle, log):
    """A scripted broker, which confirms nothing and so shows how much is sent unconfirmed."""
    happen(log, 5)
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
        with closing(Link(vehicle, settings)) as link:
            wait_until(lambda: link.problem)
            assert 'Session taken over' in link.problem
    assert kinds.count('QoS 1') == 3
    assert b'thing-12' in bodies[0]


def test_the_node_sends_alarms_that_the_disk_refused_and_leaves_a_will(
    centre, vehicle, domain, client
):
    (vehicle.data_path / journal.FILE_NAME).mkdir()  # so nothing can be journalled
    dose = topics.external_alarm('dose')
    parameters = {'detector': {'external_alarms': ['dose']}}
    statuses, meter = client.listen(topics.NODE_STATUS), client.publisher(dose)
    client.node.create_timer(0.2, lambda: meter.publish(dose.type(data=True)))
    published = client.listen(topics.EVENTS)
    with Supervisor(
        vehicle.path, domain=domain, nodes=['detector', 'uplink'], parameters=parameters
    ) as system:
        alarm = centre.inbox['events'].wait_for(lambda event: event['level'] == 'alarm')
        assert alarm['id'] == published.wait_for(lambda e: e.level.value == Level.ALARM).id
        assert centre.numbers()[: alarm['sequence']] == list(range(1, alarm['sequence'] + 1))
        beat = centre.inbox['heartbeat'].wait_for(lambda beat: beat['level'] == 'alarm')
        head = beat['journal']
        wait_until(lambda: head['hash'] in [event.hash for event in published.messages])
        statuses.wait_for(lambda status: status.audible)

        centre.inbox['state'].wait_for(lambda state: state['sounding'])
        late = {name: Inbox(name) for name in centre.inbox}
        subscriber = centre.subscriber('late', late)
        assert late['status'].wait_for() == 'online'
        assert 'dose' in [c['subject'] for c in late['state'].wait_for()['conditions']]
        subscriber.disconnect()
        subscriber.loop_stop()

        system.processes['uplink'].kill()
        centre.inbox['status'].wait_for(lambda status: status == 'lost')
        centre.inbox['status'].wait_for(lambda status: status == 'online')
    assert centre.inbox['status'].wait_for() == 'stopped'
