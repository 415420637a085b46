"""Write the vehicle file and the keys of a simulated vehicle."""

import io
import socket
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from rssi_common.keys import Keys, new_key, save_keys
from rssi_common.storage import write_atomic
from rssi_common.vehicle import VERSION, Vehicle, load_vehicle


def free_port() -> int:
    """Return a loopback port that nothing uses now."""
    with socket.create_server(('127.0.0.1', 0)) as server:
        return int(server.getsockname()[1])


def write_vehicle(
    folder: str | Path,
    anchors: Iterable[str],
    tags: int | Iterable[str],
    model: str | Path,
    **sections: Any,
) -> Path:
    """Write `vehicle.yaml` and its keys, with the driver and the console on free loopback ports.

    A number of tags gives tag1, tag2... The package on the nth tag is package1, package2...
    `anchors` and `tags` may map each name to its settings. `sections` are further keys of the file,
    such as `packages={...}` or `detector={...}`.
    """
    if isinstance(tags, int):
        tags = [f'tag{number}' for number in range(1, tags + 1)]
    tag_entries = _entries(tags)
    document = {
        'version': VERSION,
        'name': 'Simulated truck',
        'model': str(Path(model).absolute()),
        'anchors': _entries(anchors),
        'tags': tag_entries,
        'packages': {f'package{n}': {'tag': tag} for n, tag in enumerate(tag_entries, 1)},
        **sections,
        'driver': {'port': free_port(), **sections.get('driver', {})},
        'console': {'port': 0, **sections.get('console', {})},
    }
    text = io.BytesIO()
    YAML().dump(document, text)
    path = Path(folder) / 'vehicle.yaml'
    write_atomic(path, text.getvalue())
    write_simulated_keys(load_vehicle(path))
    return path


def write_simulated_keys(vehicle: Vehicle) -> None:
    """Give every board a key that the simulator may use."""
    tags = {name: new_key() for name in vehicle.tags}
    anchors = {name: new_key() for name in vehicle.anchors}
    save_keys(vehicle.keys_path, Keys(tags, anchors, simulated=True))


def _entries(boards: Iterable[str]) -> dict[str, Any]:
    return dict(boards) if isinstance(boards, Mapping) else {name: {} for name in boards}
