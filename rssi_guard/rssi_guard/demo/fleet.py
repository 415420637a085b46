"""The fleet's demo: a broker, a control centre, and twelve simulated trucks."""

import math
import secrets
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from rssi_bringup.supervisor import Supervisor
from rssi_centre import broker_setup
from rssi_centre.incidents import IncidentKind
from rssi_centre.page import serving
from rssi_centre.service import CentreService
from rssi_centre.settings import FILE_NAME, CentreSettings, load_centre
from rssi_common.operators import Operators
from rssi_common.ros import dds
from rssi_guard.demo.broker import Mosquitto
from rssi_guard.demo.main import PACKAGES, SEED, TARGET
from rssi_guard.demo.scripted_vehicle import ScriptedVehicle, install_account
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim.rig import free_port
from rssi_sim.world import World

TRUCKS = [f'Truck {number}' for number in range(1, 13)]
ROBBED, DARK, EMPTY = TRUCKS[0], TRUCKS[6], TRUCKS[11]  # the first runs the real nodes
OPERATOR = 'dispatcher'
LIMIT_S = 120.0  # of a headless run
QUIET_S = 25.0  # before the theft, for a visitor to log in

_EXPECTED = {(ROBBED, IncidentKind.LOSS.value), (DARK, IncidentKind.SILENCE.value)}


def run_fleet_demo(headless: bool) -> int:
    """Run the demo, and return the exit code."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix='rssi-guard-fleet-')))
        settings = _write_centre(folder / 'centre')
        stack.enter_context(Mosquitto(settings))
        service = stack.enter_context(CentreService(settings))
        stop = threading.Event()
        worker = threading.Thread(target=service.run, args=[stop], name='centre')
        worker.start()
        stack.callback(worker.join)
        stack.callback(stop.set)
        print(f'Twelve simulated trucks report to a real broker. {ROBBED} runs the real nodes.')
        if not headless:
            _print_login(settings, stack.enter_context(serving(service)))
        scripted = {}
        for number, name in enumerate(TRUCKS[1:]):
            vehicle = ScriptedVehicle(settings, name, folder / name, (name != EMPTY) * (3 + number))
            scripted[name] = stack.enter_context(closing(vehicle))
        truck = _start_real_truck(stack, settings, folder / ROBBED)
        seen = _play(service, truck, scripted[DARK], headless)
    if seen != _EXPECTED:
        print(f'rssi-guard: the demo failed: the incidents were {sorted(seen)}', file=sys.stderr)
        return 1
    print(f'The centre saw the theft from {ROBBED} and the silence of {DARK}, and nothing else.')
    return 0


def _write_centre(folder: Path) -> CentreSettings:
    broker_setup.write_centre_file(folder, '127.0.0.1', free_port(), TRUCKS)
    path = folder / FILE_NAME
    text = path.read_text().replace('port: 8090', 'port: 0').replace('#  Tell the', '  Tell the')
    path.write_text(text)
    settings = load_centre(folder)
    broker_setup.write_broker_files(settings)
    return settings


def _print_login(settings: CentreSettings, url: str) -> None:
    secret = secrets.token_hex(5)
    Operators(settings.keys_path).add(OPERATOR, secret)
    print(
        f'\n  Centre:   {url}\n  Operator: {OPERATOR}\n  Secret:   {secret}\n\n'
        f'After {QUIET_S:g} s, one truck is robbed and one goes silent. Ctrl-C ends the demo.\n',
        flush=True,
    )


def _start_real_truck(stack: ExitStack, settings: CentreSettings, folder: Path) -> LiveTruck:
    world = World('A', len(PACKAGES), seed=SEED)
    path = write_truck(
        folder,
        world,
        name=ROBBED,
        shipment='S-101',
        packages={name: {'tag': f'tag{number}'} for number, name in enumerate(PACKAGES, 1)},
        uplink=install_account(settings, ROBBED, folder),
        console={'enabled': False},
        recorder={'enabled': False},
    )
    supervisor = Supervisor(path, domain=stack.enter_context(dds.spare_domain()), log_level='error')
    truck = stack.enter_context(LiveTruck(world, supervisor.vehicle))
    stack.enter_context(supervisor)
    return truck


def _play(
    service: CentreService, truck: LiveTruck, dark: ScriptedVehicle, headless: bool
) -> set[tuple[str, str]]:
    """Return the vehicle and the kind of each incident. Only a headless run returns."""
    started_s, theft_s = time.monotonic(), math.inf
    seen: set[tuple[str, str]] = set()

    def say(text: str) -> None:
        print(f'{time.monotonic() - started_s:6.1f} s  {text}', flush=True)

    while not (headless and (seen >= _EXPECTED or time.monotonic() - started_s > LIMIT_S)):
        view: dict[str, Any] = service.describe()
        waited = headless or time.monotonic() - started_s > QUIET_S
        if waited and math.isinf(theft_s) and view['counts'].get('secure') == len(TRUCKS) - 1:
            theft_s = time.monotonic()
            say(f'The centre shows eleven trucks as secure, and {EMPTY} as empty.')
            say(f'{ROBBED}: {truck.play("steal", TARGET)}')
            say(f'{DARK} loses its power.')
            dark.close()
        for incident in view['incidents']:
            if (key := (incident['vehicle'], incident['kind'])) not in seen:
                seen.add(key)
                say(f'Incident {incident["id"]} at the centre: {incident["title"]}, {key[0]}')
        time.sleep(0.2)
    return seen
