"""A real control centre on loopback: its process, Mosquitto, and servers for mail and webhooks."""

import email
import json
import ssl
import subprocess
import sys
import threading
import urllib.request
from collections.abc import Sequence
from contextlib import ExitStack, closing
from email.message import Message
from email.policy import default
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller
from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from harness.waiting import wait_until
from rssi_centre import broker_setup
from rssi_centre.settings import FILE_NAME, load_centre
from rssi_common import journal
from rssi_common.mqtt import topic_name
from rssi_common.operators import Operators
from rssi_guard.demo.broker import Mosquitto
from rssi_guard.demo.scripted_vehicle import ScriptedVehicle
from rssi_sim.rig import free_port

OPERATOR, SECRET = 'dispatcher', 'open sesame'


class CentreRig:
    """A context manager. The chain is a mail contact, and `wait_s` later a webhook with details."""

    def __init__(
        self, folder: Path, vehicles: Sequence[str], wait_s: float = 2.0, extra: str = ''
    ) -> None:
        self.folder = folder / 'centre'
        self.mails: list[Message] = []
        self.hooks: list[dict[str, str]] = []
        self.hook_status = 200
        self._stack = ExitStack()
        self._ports = {name: free_port() for name in ('mail', 'hook', 'page')}
        self.url = f'http://127.0.0.1:{self._ports["page"]}/'
        self._token = ''
        broker_setup.write_centre_file(self.folder, '127.0.0.1', free_port(), vehicles)
        mail = f'mailto://127.0.0.1:{self._ports["mail"]}?from=c@example.org&to=d@example.org'
        contacts = (
            f'contacts:\n  Duty: {{url: "{mail}", wait_minutes: {wait_s / 60}}}\n'
            f'  Chief: {{url: "json://127.0.0.1:{self._ports["hook"]}/", details: true}}\n'
        )
        path = self.folder / FILE_NAME
        text = (
            path.read_text().replace('contacts:\n', contacts).replace('#  Tell the', '  Tell the')
        )
        path.write_text(text.replace('port: 8090', f'port: {self._ports["page"]}') + extra)
        self.settings = load_centre(self.folder)
        broker_setup.write_broker_files(self.settings)
        Operators(self.settings.keys_path).add(OPERATOR, SECRET)
        self.broker = Mosquitto(self.settings)

    def __enter__(self) -> 'CentreRig':
        with ExitStack() as stack:
            self._start_receivers(stack)
            stack.enter_context(self.broker)
            stack.callback(self.kill_centre)
            self.start_centre()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def start_centre(self) -> None:
        """Start `rssi-guard centre`, and wait for its page."""
        command = [sys.executable, '-m', 'rssi_guard', 'centre', str(self.folder)]
        self.centre = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=self.folder)
        assert self.centre.stdout
        with self.centre.stdout:
            assert self.centre.stdout.readline().strip() == self.url

    def kill_centre(self) -> None:
        self.centre.kill()
        self.centre.wait()

    def start_vehicle(self, name: str, packages: int, **uplink: Any) -> ScriptedVehicle:
        folder = self.folder.with_name('vehicles') / topic_name(name)
        vehicle = ScriptedVehicle(self.settings, name, folder, packages, **uplink)
        return self._stack.enter_context(closing(vehicle))

    def connect(self, username: str, password_file: Path, client_id: str = '') -> mqtt.Client:
        """Return a connected MQTT client."""
        client = mqtt.Client(CallbackAPIVersion.VERSION2, client_id, protocol=mqtt.MQTTv5)
        authority = self.folder / self.settings.broker.ca_file
        client.tls_set_context(ssl.create_default_context(cafile=authority))
        client.username_pw_set(username, password_file.read_text().strip())
        client.connect(self.settings.broker.host, self.settings.broker.port)
        client.loop_start()
        self._stack.callback(client.loop_stop)
        self._stack.callback(client.disconnect)
        wait_until(client.is_connected)
        return client

    def post(self, path: str, **fields: object) -> Any:
        """Use the page's API as its operator."""
        if not self._token and path != 'login':
            self._token = self.post('login', name=OPERATOR, secret=SECRET)['token']
        headers = {'Content-Type': 'application/json', 'Authorization': f'Bearer {self._token}'}
        request = urllib.request.Request(
            f'{self.url}api/{path}', json.dumps(fields).encode(), headers
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer)

    def mirror_of(self, name: str) -> Path:
        return self.settings.data_path / 'journals' / topic_name(name) / journal.FILE_NAME

    def is_mirrored(self, vehicle: ScriptedVehicle) -> bool:
        """Return whether the centre has the very bytes of a vehicle's journal."""
        mirror = self.mirror_of(vehicle.name)
        return mirror.exists() and mirror.read_bytes() == vehicle.journal_path.read_bytes()

    async def handle_DATA(self, _: object, __: object, envelope: Any) -> str:  # noqa: N802
        """Take a mail, for aiosmtpd."""
        self.mails.append(email.message_from_bytes(envelope.content, policy=default))
        return '250 OK'

    def _start_receivers(self, stack: ExitStack) -> None:
        rig = self

        class Webhook(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers['Content-Length']))
                if (status := rig.hook_status) == 200 and body:
                    rig.hooks.append(json.loads(body))
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        hooks = stack.enter_context(
            ThreadingHTTPServer(('127.0.0.1', self._ports['hook']), Webhook)
        )
        threading.Thread(target=hooks.serve_forever, daemon=True).start()
        stack.callback(hooks.shutdown)
        mail = Controller(self, '127.0.0.1', self._ports['mail'], ready_timeout=60)
        mail.start()
        stack.callback(mail.stop)
