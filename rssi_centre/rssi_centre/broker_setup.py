"""Write a centre's folder: a Mosquitto configuration, and each vehicle's account and uplink.

The centre file is the only source. A later run keeps every password and the certificate.
"""

import base64
import getpass
import hashlib
import json
import os
import secrets
from collections.abc import Sequence
from ipaddress import ip_address
from pathlib import Path

from rssi_centre.settings import FILE_NAME, CentreSettings, parse_centre
from rssi_centre.vehicle_status import MAX_PAYLOAD_BYTES
from rssi_common.errors import UserError
from rssi_common.mqtt import topic_name
from rssi_common.storage import write_atomic
from rssi_console.web import tls

BROKER = 'broker'
VEHICLES = 'vehicles'
CENTRES = 'centres'
AUTHORITY_FILE = 'broker-ca.crt'
PASSWORD_FILE = 'mqtt-password'
UPLINK_FILE = 'uplink.yaml'

_ITERATIONS = 101  # Mosquitto's own. The passwords are random, so more would add nothing.

_CENTRE_FILE = """\
# The control centre. After a change, run `rssi-guard centre-setup` again and restart the centre.
version: 1

broker:
  host: {host}
  port: {port}
  ca_file: broker/broker-ca.crt

page:
  host: 127.0.0.1  # 0.0.0.0 serves other computers too, by HTTPS
  port: 8090

# They are told in this order. `rssi-guard test-contacts` tries them.
contacts:
#  Duty officer: {{url: 'mailtos://USER:PASSWORD@example.org?to=duty@example.org', wait_minutes: 5}}
#  Security: {{url: 'jsons://example.org/hook', details: true}}

# Each counts from when a loss was found. Take them from your security plan.
deadlines:
#  Tell the regulator: {{minutes: 60}}

# The `name` in each vehicle file.
vehicles:
{vehicles}
"""

_MOSQUITTO = """\
# Written by `rssi-guard centre-setup`, which replaces it. Start: mosquitto -c <this file>
user {user}
listener {port} {address}
certfile {folder}/broker-ca.crt
keyfile {folder}/broker.pem
tls_version tlsv1.2
# A client cannot take over the connection or the stored messages of another.
use_username_as_clientid true
allow_anonymous false
password_file {folder}/passwords
acl_file {folder}/acl
max_packet_size {packet_bytes}
set_tcp_nodelay true
# Events wait here while the centre is off. It asks the vehicles for any that were dropped.
persistence true
persistence_location {folder}/
autosave_interval 60
max_queued_messages 200000
max_queued_bytes 200000000
connection_messages false
"""


def write_centre_file(folder: Path, host: str, port: int, vehicles: Sequence[str]) -> None:
    """Write a new centre file, if it would be valid."""
    names = '\n'.join(f'  - {_quoted(name)}' for name in vehicles)
    text = _CENTRE_FILE.format(host=_quoted(host), port=port, vehicles=names)
    content = text.encode(errors='backslashreplace')
    parse_centre(folder / FILE_NAME, content)
    write_atomic(folder / FILE_NAME, content, private=True)


def write_broker_files(settings: CentreSettings) -> None:
    """Write all that follows from the centre file. A vehicle that it lacks loses its account."""
    broker, folder = settings.broker, settings.folder / BROKER
    centres = {broker.username: settings.folder / broker.password_file} | {
        name: settings.folder / CENTRES / topic_name(name) / PASSWORD_FILE
        for name in broker.other_centres
    }
    for name in centres:
        if not name.startswith('@') or not name[1:].isalnum():  # no vehicle's account has an @
            raise UserError(f'name a centre\'s account with "@", letters and digits, not "{name}"')
    authority = _broker_certificate(folder, broker.host)
    accounts = {name: _password(path) for name, path in centres.items()}
    for name in settings.vehicles:
        own = settings.folder / VEHICLES / topic_name(name)
        accounts[topic_name(name)] = _password(own / PASSWORD_FILE)
        _write_unsynced(own / AUTHORITY_FILE, authority)
        _write_unsynced(own / UPLINK_FILE, _uplink_section(settings, name))
    for removed in (settings.folder / VEHICLES).iterdir():
        if removed.name not in accounts:  # if it is listed again, it gets a new password
            (removed / PASSWORD_FILE).unlink(missing_ok=True)
    os.sync()
    _replace(folder / AUTHORITY_FILE, authority)
    _replace(folder / 'passwords', ''.join(f'{n}:{_hashed(p)}\n' for n, p in accounts.items()))
    _replace(folder / 'acl', _access_list(broker.prefix.rstrip('/'), list(centres)))
    configuration = _MOSQUITTO.format(
        user=getpass.getuser(),
        port=broker.port,
        address=broker.host if _is_loopback(broker.host) else '',
        folder=folder,
        packet_bytes=MAX_PAYLOAD_BYTES,
    )
    _replace(folder / 'mosquitto.conf', configuration)


def _broker_certificate(folder: Path, host: str) -> str:
    """Return the certificate, which is self-signed and so is its own authority."""
    path = folder / 'broker.pem'
    if not path.exists():
        made = tls.make_certificate('rssi-guard broker', [host])
        write_atomic(path, made.pem, private=True)
    if not (stored := tls.covering_certificate(path, [host])):
        raise UserError(
            f'{path} is not a private certificate for {host}. To make a new one, delete it. '
            f'Every vehicle then needs the new {AUTHORITY_FILE}'
        )
    return stored.public_pem.decode()


def _password(path: Path) -> str:
    if not path.exists() or not path.stat().st_size:
        _write_unsynced(path, f'{secrets.token_urlsafe(24)}\n')
    return path.read_text('utf-8-sig').rstrip('\r\n')


def _hashed(password: str) -> str:
    """Return a password as `mosquitto_passwd` 2.0 stores it."""
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac('sha512', password.encode(), salt, _ITERATIONS)
    return f'$7${_ITERATIONS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}'


def _access_list(prefix: str, centres: Sequence[str]) -> str:
    written = 'status', 'heartbeat', 'state', 'events', 'archived'
    lines = [f'pattern write {prefix}/%u/{topic}' for topic in written]
    lines.append(f'pattern read {prefix}/%u/resend')
    for name in centres:
        lines += ['', f'user {name}', f'topic read {prefix}/#', f'topic write {prefix}/+/resend']
    return '\n'.join([*lines, ''])


def _uplink_section(settings: CentreSettings, vehicle: str) -> str:
    return (
        f'# For the vehicle file with the name {_quoted(vehicle)}.\n'
        f'# Copy {PASSWORD_FILE} and {AUTHORITY_FILE} beside that file.\n'
        'uplink:\n'
        f'  host: {_quoted(settings.broker.host)}\n'
        f'  port: {settings.broker.port}\n'
        f'  prefix: {_quoted(settings.broker.prefix)}\n'
        f'  ca_file: {AUTHORITY_FILE}\n'
        f'  username: {_quoted(topic_name(vehicle))}\n'
        f'  password_file: {PASSWORD_FILE}\n'
        '  resend: true\n'
    )


def _write_unsynced(path: Path, text: str) -> None:
    """Write a private file. A large fleet has thousands, so they share one sync afterwards."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(0o600)
    path.write_text(text, 'utf-8')


def _replace(path: Path, text: str) -> None:
    write_atomic(path, text.encode(), private=True)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # JSON is YAML


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == 'localhost'
