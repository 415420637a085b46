"""The centre file: the vehicles, the broker, the page, the contacts and the deadlines."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.mqtt import DEFAULT_PREFIX, check_host, check_prefix, topic_name
from rssi_common.secret_file import read_private
from rssi_common.settings import MAX_NAME_CHARACTERS, REQUIRED, setting
from rssi_common.yaml_file import Entry, parse_yaml

VERSION = 1
FILE_NAME = 'centre.yaml'
MAX_VEHICLES = 20_000
MAX_CONTACTS = 20
MAX_FOLDER_NAME_BYTES = 240  # of a vehicle's percent-encoded name; Linux allows 255


@dataclass(frozen=True)
class BrokerSettings:
    """The MQTT broker, and the centre's account there."""

    host: str = setting(REQUIRED, 'The name or address by which vehicles reach the broker.')
    port: int = setting(8883, "The broker's TLS port.", limits=(1, 65535))
    prefix: str = setting(DEFAULT_PREFIX, "The `prefix` of the vehicles' uplinks.")
    username: str = setting('@centre', "The centre's account, which is also its MQTT client id.")
    password_file: str = setting('keys/mqtt-password', "That account's password.")
    ca_file: str = setting('', "The authority of the broker's certificate. Empty for the system's.")
    other_centres: tuple[str, ...] = setting((), 'Accounts that `centre-setup` makes as well.')

    def __post_init__(self) -> None:
        if not self.host:
            raise ValueError('host must not be empty')
        check_host(self.host)
        check_prefix(self.prefix)
        if set('% ') & set(self.prefix):
            raise ValueError("""prefix cannot have "%" or spaces, because of the broker's rules""")


@dataclass(frozen=True)
class PageSettings:
    """Where the page is served. Beyond this computer it is served only by HTTPS."""

    host: str = setting('127.0.0.1', 'The IP address to listen on; 0.0.0.0 for every network.')
    port: int = setting(8090, 'The port to listen on.', limits=(0, 65535))
    names: str = setting('', 'Host names that browsers may use, with spaces between them.')
    certificate: str = setting('', 'A PEM file with a certificate and its key. Empty to make one.')

    def __post_init__(self) -> None:
        try:
            ip_address(self.host)
        except ValueError:
            raise ValueError('host must be an IP address, such as 127.0.0.1') from None

    @property
    def https(self) -> bool:
        return bool(self.certificate) or not ip_address(self.host).is_loopback


@dataclass(frozen=True)
class Contact:
    """One step of the escalation chain."""

    name: str
    url: str = setting(REQUIRED, 'Where messages go, as an Apprise URL.')
    wait_minutes: float = setting(
        5.0, 'If nobody takes the incident in this time, the next is told.', limits=(0.01, 1440)
    )
    details: bool = setting(False, 'Also send package names and the position.')


@dataclass(frozen=True)
class Deadline:
    """Something that the carrier must do in a fixed time after a loss is found."""

    name: str
    minutes: float = setting(REQUIRED, 'From when the loss was found.', limits=(0.01, 100_000))


@dataclass(frozen=True)
class CentreSettings:
    """A centre file that has been checked. Paths in it count from `folder`."""

    folder: Path
    broker: BrokerSettings
    page: PageSettings
    contacts: Sequence[Contact]
    deadlines: Sequence[Deadline]
    vehicles: tuple[str, ...] = setting((), 'The `name` in each vehicle file.')
    silent_s: float = setting(
        15.0, 'An expected vehicle that is silent for this long is an incident.', limits=(1, 86_400)
    )

    @property
    def keys_path(self) -> Path:
        return self.folder / 'keys'

    @property
    def data_path(self) -> Path:
        return self.folder / 'data'


def load_centre(folder: Path) -> CentreSettings:
    """Read and check the centre file in a folder. It is private, since its URLs hold passwords."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise UserError(f'{folder} has no {FILE_NAME}. `rssi-guard centre-setup` writes one')
    return parse_centre(path, read_private(path))


def parse_centre(path: Path, content: bytes) -> CentreSettings:
    """Check the content of a centre file."""
    top = parse_yaml(path, content)
    if top['version'].value != str(VERSION):
        raise top['version'].error(f'must be {VERSION}: this release reads no other')
    settings = top.read(
        CentreSettings,
        others=('version', 'broker', 'page', 'contacts', 'deadlines'),
        folder=path.absolute().parent,
        broker=top['broker'].read(BrokerSettings),
        page=top['page'].read(PageSettings),
        contacts=[entry.read(Contact, name=entry.key) for entry in top['contacts']],
        deadlines=[entry.read(Deadline, name=entry.key) for entry in top['deadlines']],
    )
    if len(settings.contacts) > MAX_CONTACTS:
        raise top['contacts'].error(f'has more than the limit of {MAX_CONTACTS}')
    _check_vehicles(top['vehicles'], settings.vehicles)
    return settings


def _check_vehicles(entry: Entry, names: Sequence[str]) -> None:
    if not 0 < len(names) <= MAX_VEHICLES:
        raise entry.error(f'must list from 1 to {MAX_VEHICLES:,} names')
    seen = set()
    for name in names:
        fits = len(topic_name(name)) <= MAX_FOLDER_NAME_BYTES and len(name) <= MAX_NAME_CHARACTERS
        if not name.strip('.') or not fits:
            raise entry.error(f'has a name that is empty or too long: "{name:.100}"')
        if name in seen:
            raise entry.error(f'has "{name}" twice. Give each vehicle its own name')
        seen.add(name)
