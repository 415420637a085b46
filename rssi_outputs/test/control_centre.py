"""A real Mosquitto on loopback, with TLS and passwords, and a subscriber to it."""

import getpass
import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

from paho.mqtt import client as mqtt

from rssi_common.ros.client import Inbox

VEHICLE_NAME = 'Van +1/#'
ROOT = 'rssi-guard/Van%20%2B1%2F%23'
MOSQUITTO = shutil.which('mosquitto') or '/usr/sbin/mosquitto'


def free_port():
    with socket.create_server(('127.0.0.1', 0)) as server:
        return server.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class ControlCentre:
    """A broker, and a subscriber whose session outlasts the broker's restarts."""

    def __init__(self, folder, limits=''):
        self.folder, self.port, self._broker = folder, free_port(), None
        self.plain_port, self.mutual_port, self.limited_port = (free_port() for _ in range(3))
        for name in 'broker', 'van', 'untrusted':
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

    @property
    def uplink_section(self):
        """What a vehicle file in `folder` needs to reach this broker."""
        address = {'host': '127.0.0.1', 'port': self.port, 'ca_file': 'broker.crt'}
        return address | {'username': 'van', 'password_file': 'password', 'heartbeat_s': 0.3}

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


@contextmanager
def running_centre(folder, limits=''):
    with ExitStack() as cleanup:
        centre = ControlCentre(folder, limits)
        centre.start()
        cleanup.callback(centre.stop)
        subscriber = centre.subscriber('centre', centre.inbox)
        cleanup.callback(subscriber.loop_stop)
        cleanup.callback(subscriber.disconnect)
        yield centre
