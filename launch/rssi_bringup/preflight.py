"""The checks that `rssi-guard run` and the launch files make before they start a vehicle."""

import logging
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from movement_detector.model import load_model
from movement_detector.persistence.store import check_unused, has_guarded_packages
from rssi_bringup.processes import is_wanted, node_names, wanted_nodes
from rssi_common.errors import UserError, explain
from rssi_common.keys import load_keys
from rssi_common.last_good import copy_of
from rssi_common.namespaces import absolute_namespace
from rssi_common.ros import dds
from rssi_common.ros.params_file import Overrides, read_params_file
from rssi_common.storage import write_atomic
from rssi_common.vehicle import Vehicle

_log = logging.getLogger(__name__)


def claim_vehicle(vehicle: Vehicle, namespace: str) -> ExitStack:
    """Lock a data folder and a namespace until the result is closed. Of two starts, one wins."""
    domain, namespace = dds.live_domain(), absolute_namespace(namespace)
    taken = UserError(f'a vehicle is already running in {namespace}; use another namespace')
    with ExitStack() as claims:
        if not (holder := dds.claim(f'data/{vehicle.data_path.resolve()}')):
            raise UserError(f'{vehicle.data_path}: another detector is using this data folder')
        claims.enter_context(holder)
        if not (holder := dds.claim(f'vehicle/{domain}{namespace}')):
            raise taken
        claims.enter_context(holder)
        check_unused(vehicle.data_path)  # nodes that were started by hand hold no such claims
        if dds.is_running('detector', domain, namespace):
            raise taken
        return claims.pop_all()


def in_custody(vehicle: Vehicle) -> bool:
    """Return whether packages may be in custody, so that nothing may stop the start."""
    return vehicle.last_good or has_guarded_packages(vehicle.data_path)


def nodes_to_start(vehicle: Vehicle, overrides: Overrides) -> list[str]:
    """Return the wanted nodes. A bad file is refused, unless packages are in custody."""
    try:
        if not vehicle.last_good:
            load_keys(vehicle.keys_path)
            _check_model(vehicle)
        return wanted_nodes(vehicle, overrides)
    except (UserError, OSError) as error:
        if not in_custody(vehicle):
            raise
        _log.error('%s. Starting anyway, because packages are in custody', explain(error))
    return [node for node in node_names() if _may_be_wanted(vehicle, node, overrides)]


def _check_model(vehicle: Vehicle) -> None:
    if (model := vehicle.model_path).exists():
        load_model(model)
    else:
        _log.warning('%s is missing: nothing is guarded until `rssi-guard survey` makes it', model)


def _may_be_wanted(vehicle: Vehicle, node: str, overrides: Overrides) -> bool:
    with suppress(UserError):
        return is_wanted(vehicle, node, overrides)
    return True  # it says what is wrong, and starts once that is corrected


def params_in_force(
    vehicle: Vehicle, path: Path, namespace: str
) -> tuple[Path | None, Overrides, str]:
    """Return the parameter file to start with, what it sets, and why it is not `path`, if not.

    A good file is copied. A bad one is refused, unless packages are in custody.
    """
    copy = copy_of(vehicle.path).with_name(f'{vehicle.path.name}.params.yaml')
    try:
        overrides = read_params_file(path, namespace)
        wanted_nodes(vehicle, overrides)
    except (UserError, OSError) as error:
        if not in_custody(vehicle):
            raise
        with suppress(UserError, OSError):
            return copy, read_params_file(copy, namespace), explain(error)
        return None, {}, explain(error)
    threading.Thread(target=_save_copy, args=[path, copy], daemon=True).start()
    return path, overrides, ''


def _save_copy(path: Path, copy: Path) -> None:
    with suppress(OSError):  # the start depends on no disk
        content = path.read_bytes()
        if not copy.exists() or copy.read_bytes() != content:
            write_atomic(copy, content, private=True)
