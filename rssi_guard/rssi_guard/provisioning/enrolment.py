"""Enter a board in the vehicle file and the keys, or take it out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

from rssi_common.boards import MAX_CHANNEL, Tag
from rssi_common.errors import UserError
from rssi_common.keys import FILE_NAME, Keys, load_keys, new_key, save_keys
from rssi_common.last_good import copy_of, load_in_force
from rssi_common.secret_file import changing_secrets
from rssi_common.vehicle import TAG_NAME, Vehicle, editing, load_vehicle
from rssi_common.yaml_file import suggest
from rssi_driver.registry import BoardName
from rssi_driver.wire import Role
from rssi_guard.provisioning.board import MicroPythonBoard, board_settings, fingerprint
from rssi_guard.provisioning.image import MicroPythonImage, Version

# Before 1.29, a neighbour's long ESP-NOW frame can damage the queue, and cost a round.
OLDEST_MICROPYTHON = 1, 29


@dataclass(frozen=True)
class ProvisionRequest:
    """What to provision. `entry` has the settings to write under the board's name."""

    board: BoardName
    entry: dict[str, object]
    replace: bool = False
    battery: bool = False
    image: MicroPythonImage | None = None  # to flash first


def provision(path: Path, request: ProvisionRequest, board: MicroPythonBoard) -> str:
    """Set up a board, and return its firmware's version. After a failure, nothing is saved."""
    role, name = request.board
    with _locked(path) as (vehicle, keys):
        planned = _with_board(vehicle, request)
        if keys.simulated:
            raise UserError(f'{path}: a simulated vehicle takes no real boards')
        if name in _keys_of(keys, role) and not request.replace:
            raise UserError(f'{name} has a key already. --replace gives it a new one')
        key = new_key()
        settings = board_settings(planned, request.board, key, battery=request.battery)
        if 'address' in settings and IPv4Address(vehicle.network.address).is_loopback:
            raise UserError(
                f"{path}: set network.address to this computer's address on the boards' Wi-Fi"
            )
        if vehicle.network.channel > MAX_CHANNEL:
            raise UserError(
                f'{path}: an ESP32 cannot use channel {vehicle.network.channel}. Set '
                f'network.channel, and the access point, to a channel from 1 to {MAX_CHANNEL}'
            )
        if request.image:
            _check_version(request.image.version, vehicle, str(request.image.path))
        if board.has_micropython():
            _check_not_in_use(board, keys, _keys_of(keys, role).get(name))
        elif not request.image:
            raise UserError(
                f'port {board.port}: no MicroPython answers. --image puts it on a board'
            )
        if request.image:
            board.flash(request.image)
        _check_version(board.micropython_version(), vehicle, f'port {board.port}')
        firmware = board.install(settings)
        board.start()
        with editing(path) as document:
            _section(_section(document, _group(role)), name).update(request.entry)
            if not vehicle.network.firmware:
                _section(document, 'network')['firmware'] = firmware
        _keys_of(keys, role)[name] = key
        save_keys(vehicle.keys_path, keys)
    return firmware


def revoke(path: Path, board: BoardName) -> None:
    """Delete a board's key. It stays listed, so a package that it guards raises an alarm."""
    role, name = board
    with _locked(path, load_in_force) as (vehicle, keys):  # a typo must not keep a key valid
        held = _keys_of(keys, role)
        if name not in held:
            raise UserError(f'no {role.name.lower()} "{name}" has a key. {suggest(name, held)}')
        del held[name]
        save_keys(vehicle.keys_path, keys)


def set_seal(path: Path, tag: str, number: int) -> None:
    """Record a new seal loop. The driver tells the tag, which then forgets the old one's break."""
    with _locked(path) as (vehicle, _):
        if tag not in vehicle.tags:
            raise UserError(f'{path}: "{tag}" is not under tags. {suggest(tag, vehicle.tags)}')
        if number and number == vehicle.tags[tag].seal:
            raise UserError(f'{tag} has seal {number} already. A new seal needs a new number')
        with editing(path) as document:
            _section(document['tags'], tag)['seal'] = number


@contextmanager
def _locked(
    path: Path, load: Callable[[Path], Vehicle] = load_vehicle
) -> Iterator[tuple[Vehicle, Keys]]:
    """Keep two commands from each saving keys that lack the other's."""
    with changing_secrets(load(path).keys_path):
        vehicle = load(path)
        keys = vehicle.keys_path / FILE_NAME
        if not keys.exists() and load_in_force(path).last_good and copy_of(keys).exists():
            # Saving one new key would revoke all the others.
            raise UserError(f'{keys} is missing. Restore it first, from {copy_of(keys)}')
        yield vehicle, load_keys(vehicle.keys_path)


def _with_board(vehicle: Vehicle, request: ProvisionRequest) -> Vehicle:
    """Return the vehicle as it will be."""
    role, name = request.board
    if role is Role.ANCHOR:
        if name not in vehicle.anchors:  # a misspelt name would add an anchor that no model knows
            advice = suggest(name, vehicle.anchors)
            raise UserError(f'{vehicle.path}: "{name}" is not under anchors. {advice}')
        return vehicle
    if not TAG_NAME.fullmatch(name):
        raise UserError('a tag needs a name of at most 32 letters, digits, "-", "_" and "."')
    for other in vehicle.tags:
        if other != name and other.casefold() == name.casefold():
            raise UserError(f'{vehicle.path}: there is a tag "{other}" already')
    entry: dict[str, Any] = {**request.entry}
    return replace(vehicle, tags={name: replace(vehicle.tags.get(name, Tag(name)), **entry)})


def _check_version(version: Version, vehicle: Vehicle, where: str) -> None:
    """An older MicroPython is allowed if the vehicle was surveyed with it."""
    text = '.'.join(map(str, version))
    if version < OLDEST_MICROPYTHON and not vehicle.network.firmware.endswith(f'-{text}'):
        oldest = '.'.join(map(str, OLDEST_MICROPYTHON))
        raise UserError(f'{where}: MicroPython {text} is too old. Give --image {oldest} or later')


def _check_not_in_use(board: MicroPythonBoard, keys: Keys, replaced: bytes | None) -> None:
    found = board.fingerprint()
    for name, key in [*keys.tags.items(), *keys.anchors.items()]:
        if key != replaced and fingerprint(key) == found:
            raise UserError(f'the board on that port is {name}. To use it as another, revoke it')


def _keys_of(keys: Keys, role: Role) -> dict[str, bytes]:
    return keys.tags if role is Role.TAG else keys.anchors


def _group(role: Role) -> str:
    return 'tags' if role is Role.TAG else 'anchors'


def _section(parent: Any, name: str) -> Any:
    """Return what stands under a key, which may be missing or empty."""
    if not parent.get(name):
        parent[name] = {}
    return parent[name]
