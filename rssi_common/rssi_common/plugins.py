"""The installed nodes, ours and other people's, found through Python entry points.

A package registers a node under its name in two groups: the settings class, which imports no ROS,
and the node class. docs/integration.md has an example.
"""

import logging
import pkgutil
import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from rssi_common.errors import UserError
from rssi_common.settings import NodeSettings

SETTINGS_GROUP = 'rssi_guard.settings'
NODES_GROUP = 'rssi_guard.nodes'
IMPORT_TIMEOUT_S = 8.0

_NODE_NAME = re.compile(r'[a-z][a-z0-9_]*')
_OWN_MODULE = re.compile(r'(movement_detector|rssi_[a-z]+)\.')
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plugin:
    """One installed node. Its two classes are named as `module:Class`."""

    name: str
    settings: str
    node: str

    @property
    def is_third_party(self) -> bool:
        return not _OWN_MODULE.match(self.node)

    def load_settings(self) -> type[NodeSettings]:
        """Import the settings class. Raise UserError if that fails in any way."""
        try:
            if self.is_third_party:
                _try_import(self.settings.partition(':')[0])
            settings = pkgutil.resolve_name(self.settings)
            if not issubclass(settings, NodeSettings) or self.name != settings.NODE:
                raise TypeError(f'it must be a NodeSettings class whose NODE is "{self.name}"')
        except Exception as error:
            raise UserError(f'node {self.name}: cannot load {self.settings}: {error}') from error
        return settings


@cache
def installed_nodes() -> dict[str, Plugin]:
    """Return the installed nodes by name, importing none. Ours come first, and keep their names."""
    from importlib.metadata import distributions  # 25 ms, which most programs do not need

    plugins = []
    for distribution in distributions():
        with suppress(OSError, TypeError, ValueError):  # damaged metadata, of any package
            values = {(each.group, each.name): each.value for each in distribution.entry_points}
            plugins += [
                Plugin(name, values.get((SETTINGS_GROUP, name), ''), value)
                for (group, name), value in values.items()
                if group == NODES_GROUP and _NODE_NAME.fullmatch(name)
            ]
    by_name: dict[str, Plugin] = {}
    for plugin in sorted(plugins, key=lambda each: (each.is_third_party, each.name)):
        by_name.setdefault(plugin.name, plugin)
    return by_name


@cache
def settings_classes() -> dict[str, type[NodeSettings]]:
    """Return the settings class of each installed node. A broken one is logged and left out."""
    classes = {}
    for name, plugin in installed_nodes().items():
        try:
            classes[name] = plugin.load_settings()
        except UserError as error:
            _log.error('%s', error)
    return classes


def _try_import(module: str) -> None:
    """Import a module in a child process, where a hang or a crash cannot stop the guard."""
    if not module:
        raise ImportError(f'its package has no entry point in {SETTINGS_GROUP}')
    # The last line also catches a module that calls sys.exit(0).
    code = f'import sys; sys.path[:] = {sys.path!r}; __import__({module!r}); print("imported")'
    try:
        child = subprocess.run(
            [sys.executable, '-c', code],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=IMPORT_TIMEOUT_S,
        )
    except subprocess.TimeoutExpired:
        raise ImportError(f'importing it takes over {IMPORT_TIMEOUT_S:g} s') from None
    if not child.stdout.endswith(b'imported\n'):
        lines = child.stderr.decode(errors='backslashreplace').splitlines()
        raise ImportError(lines[-1] if lines else f'Python ended with code {child.returncode}')
