"""What the vehicle file and the keys say about each board, in the form that the links need."""

from dataclasses import dataclass, field

from rssi_common.boards import ROUND_S, Anchor, Network, Tag
from rssi_common.keys import Keys
from rssi_common.vehicle import Vehicle
from rssi_driver import wire
from rssi_driver.wire import Role

BoardName = tuple[Role, str]


@dataclass(frozen=True)
class BoardConfig:
    """The key and settings of one board."""

    key: bytes | None = field(repr=False)  # None if not provisioned, revoked or plain
    setup: tuple[bytes, ...] = ()  # the bodies that tell a tag what to measure
    tag: Tag | None = None


@dataclass(frozen=True)
class BoardRegistry:
    """Every board. An anchor's slot is its place in `anchors`."""

    anchors: tuple[str, ...]
    boards: dict[BoardName, BoardConfig]
    network: Network

    @property
    def serial_ports(self) -> set[str]:
        return {each.tag.serial for each in self.boards.values() if each.tag and each.tag.serial}


def anchor_ssid(anchor: Anchor, key: bytes | None) -> str:
    """Return the name of an anchor's access point; empty if it has none yet."""
    return anchor.ssid or (f'rssi-{wire.anchor_id(key).hex()}' if key else '')


def make_registry(vehicle: Vehicle, keys: Keys) -> BoardRegistry:
    """Return the boards that the vehicle file lists. A key without a board is ignored."""
    setups = {mode: _setup(mode, vehicle, keys) for mode in ROUND_S}
    boards = {(Role.ANCHOR, name): BoardConfig(keys.anchors.get(name)) for name in vehicle.anchors}
    for name, tag in vehicle.tags.items():
        key = None if tag.plain else keys.tags.get(name)
        boards[Role.TAG, name] = BoardConfig(key, setups[tag.mode], tag)
    return BoardRegistry(tuple(vehicle.anchors), boards, vehicle.network)


def _setup(mode: str, vehicle: Vehicle, keys: Keys) -> tuple[bytes, ...]:
    ids = [_id(mode, anchor, keys.anchors.get(name)) for name, anchor in vehicle.anchors.items()]
    return tuple(
        wire.SETUP_HEAD.pack(list(ROUND_S).index(mode), len(ids), first)
        + b''.join(ids[first : first + wire.IDS_PER_LINE])
        for first in range(0, len(ids) or 1, wire.IDS_PER_LINE)
    )


def _id(mode: str, anchor: Anchor, key: bytes | None) -> bytes:
    if mode == 'scan' and (ssid := anchor_ssid(anchor, key)):
        return wire.ssid_id(ssid)
    return wire.anchor_id(key) if key else bytes(wire.ID_BYTES)
