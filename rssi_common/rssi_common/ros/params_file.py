"""Read a ROS parameter file as the nodes will, to know before they start what it asks for."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from rssi_common.errors import UserError
from rssi_common.plugins import installed_nodes
from rssi_common.settings import settings_of
from rssi_common.vehicle import Settings
from rssi_common.yaml_file import Entry, parse_yaml, read_bounded

# Set for the nodes when the parameter file could not be used. They report it as a fault.
PROBLEM_VARIABLE = 'RSSI_GUARD_PARAMS_PROBLEM'

Overrides = Mapping[str, Mapping[str, Entry]]  # by node, then by parameter


def read_params_file(path: Path, namespace: str) -> Overrides:
    """Return what a file sets for each installed node in an absolute namespace."""
    from rclpy.utilities import remove_ros_args  # the rest works without ROS

    top = parse_yaml(path, read_bounded(path))
    try:  # ROS's own parser is stricter, and a node would die of what it refuses
        remove_ros_args(['--ros-args', '--params-file', str(path)])
    except RuntimeError as error:
        reason = re.sub(r'.*Error: |, at \S+:\d+.*', '', str(error), flags=re.DOTALL)
        raise UserError(f'{path}: not a ROS parameter file: {reason}') from None
    overrides: dict[str, dict[str, Entry]] = {node: {} for node in installed_nodes()}
    for pattern, parameters in _sections(top, ''):
        regex = re.escape(pattern).replace(r'/\*\*', r'(/\w+)*').replace(r'/\*', r'/\w+')
        for node in overrides:
            if re.fullmatch(regex, f'{namespace.rstrip("/")}/{node}'):
                overrides[node] |= {entry.key: entry for entry in parameters}
    return overrides


def overridden(from_file: Settings, parameters: Mapping[str, Entry]) -> Settings:
    """Return a node's settings with parameters on top. Like ROS, ignore those of other nodes."""
    values = {}
    for setting in settings_of(type(from_file)):
        if entry := parameters.get(setting.name):
            try:
                values[setting.name] = setting.check(entry.value)
            except ValueError as problem:
                raise entry.error(str(problem)) from None
    try:
        return replace(from_file, **values)
    except ValueError as problem:
        raise UserError(f'the parameters of {from_file.NODE} are not valid: {problem}') from None


def params_file_arguments(path: Path, fixed: Mapping[str, object], held: ExitStack) -> list[str]:
    """Return ROS arguments for a file as it is now, with `fixed` on top, while `held` is open.

    Both stay in memory, so a node that restarts needs no disk and meets no later edit.
    """
    # ROS applies patterns in the order in which it first meets them, so this must be a new one.
    on_top = json.dumps({'/**/**': {'ros__parameters': fixed}}, ensure_ascii=False).encode()
    arguments = []
    for content in (path.read_bytes(), on_top):
        descriptor = os.memfd_create('parameters')
        held.callback(os.close, descriptor)
        os.write(descriptor, content)
        arguments += ['--params-file', f'/proc/{os.getpid()}/fd/{descriptor}']
    return arguments


def _sections(group: Entry, name: str) -> Iterator[tuple[str, Entry]]:
    """Yield each pattern of node names with its parameters. Keys may nest, as namespaces do."""
    for entry in group:
        if entry.key == 'ros__parameters':
            yield name, entry
        else:
            yield from _sections(entry, f'{name}/{entry.key.strip("/")}')
