"""The demo's set-up: a temporary vehicle, its nodes and the simulated truck."""

import os
import secrets
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from rssi_bringup.supervisor import Supervisor
from rssi_common import journal
from rssi_common.errors import UserError
from rssi_common.operators import Operators
from rssi_common.ros import dds
from rssi_common.ros.client import Client
from rssi_common.vehicle import Vehicle
from rssi_console.web.settings import ConsoleSettings
from rssi_guard.demo.road import ROUTE, Road
from rssi_guard.demo.runner import DemoRunner
from rssi_guard.demo.scenario import DemoScenario
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_guard.ros import demo_controls, demo_counter
from rssi_guard.ros.demo_crew import Courier, RehearsalPublisher
from rssi_sim import RECOMMENDED_ANCHORS
from rssi_sim.rig import free_port
from rssi_sim.world import World

PACKAGES = {
    'Density gauge': 'Cs-137, UN 3332',
    'Radiography source': 'Ir-192, UN 2916',
    'Isotope generator': 'Mo-99, UN 2915',
    'Calibration set': 'Co-57, UN 2910',
}
STOPS = dict(zip(PACKAGES, ('Road works', 'Refinery', 'Hospital', 'Hospital'), strict=True))
TARGET = 'Radiography source'
OPERATOR = 'driver'
SEED = 1


def run_demo(headless: bool, record: Path | None) -> int:
    """Run the demo, and return the exit code."""
    started_s = time.monotonic()
    if headless:
        scenario = DemoScenario(TARGET, quiet_s=1, limit_s=36, at_terminal=False)
    else:
        at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
        scenario = DemoScenario(TARGET, 30 if at_terminal else 10, 120, at_terminal)
    world = World('A', len(PACKAGES), RECOMMENDED_ANCHORS, seed=SEED)
    with ExitStack() as stack:
        domain = choose_domain(stack)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix='rssi-guard-demo-')))
        path = _write_vehicle(folder, world, headless, record)
        supervisor = Supervisor(
            path, domain=domain, modules=demo_controls.MODULES, log_level='error'
        )
        print(f'A simulated truck reports over TCP to the real nodes, in ROS domain {domain}.')
        truck = stack.enter_context(LiveTruck(world, supervisor.vehicle))
        client = stack.enter_context(Client(domain=domain))
        courier = Courier(client, supervisor.vehicle)
        stack.enter_context(supervisor)  # last, so that it stops before the tags fall silent
        if not headless:
            demo_counter.start_counter(client, truck)
            _follow_road(client, truck, courier)
            _print_login(client, supervisor.vehicle, scenario.quiet_s)
        DemoRunner(scenario, truck, courier, started_s).run(client)
    if record:
        print(f'The record is in {record}; `rssi-guard report` and `replay` take that folder.')
    if scenario.interactive:
        return 0
    if scenario.failure:
        print(f'rssi-guard: the demo failed: {scenario.failure}', file=sys.stderr)
        return 1
    print(f'ALARM for the stolen package, {TARGET}, and for no other.')
    return 0


def choose_domain(stack: ExitStack) -> int:
    """Return ROS_DOMAIN_ID if that is set and has no vehicle, and otherwise a spare domain."""
    if not os.environ.get('ROS_DOMAIN_ID'):
        return stack.enter_context(dds.spare_domain())
    domain = dds.live_domain()
    if dds.is_running('detector', domain):
        raise UserError(f'ROS domain {domain} has a vehicle already: unset ROS_DOMAIN_ID')
    return domain


def data_folder(record: Path | None) -> str:
    """Return the vehicle file's `data`: a new folder for the record, or a temporary one."""
    if not record:
        return 'data'
    if (record / journal.FILE_NAME).exists():
        raise UserError(f'{record} holds a record already; choose another folder')
    record.mkdir(mode=0o700, parents=True, exist_ok=True)
    return str(record.absolute())


def wait_for_console(client: Client) -> None:
    try:
        client.listen(demo_controls.PAGE_OPEN, keep=1).wait_for()
    except TimeoutError:
        raise UserError('the console did not start') from None


def _write_vehicle(folder: Path, world: World, headless: bool, record: Path | None) -> Path:
    packages = {
        name: {'tag': f'tag{number}', 'description': text, 'stop': STOPS[name]}
        for number, (name, text) in enumerate(PACKAGES.items(), 1)
    }
    return write_truck(
        folder,
        world,
        shipment='Demo',
        data=data_folder(record),
        packages=packages,
        console={'enabled': not headless, 'demo': True, 'port': free_port()},
        recorder={'enabled': bool(record)},
        route={
            'enabled': not headless,
            'corridor_m': 100.0,
            'stop_radius_m': 100.0,
            'off_route_alarm_s': 15.0,
        },
        markers={'enabled': not headless},
        dose={'counter': 'none'} if headless else demo_counter.SETTINGS,
    )


def _follow_road(client: Client, truck: LiveTruck, courier: Courier) -> None:
    road, publisher = Road(), RehearsalPublisher(client)
    truck.effects |= {'leave_route': road.leave, 'rejoin_route': road.come_back}
    client.node.create_timer(1.0, lambda: publisher.publish_fix(road.position()))
    courier.set_route(ROUTE)


def _print_login(client: Client, vehicle: Vehicle, quiet_s: float) -> None:
    secret, console = secrets.token_hex(5), vehicle.settings(ConsoleSettings)
    Operators(vehicle.keys_path).add(OPERATOR, secret)
    wait_for_console(client)
    print(
        f'\n  Console:  {console.url(console.port)}\n'
        f'  Operator: {OPERATOR}\n'
        f'  Secret:   {secret}\n\n'
        'Open the page to steal, bag, restack or empty a package, or kill an anchor; Ctrl-C ends.\n'
        f'Left alone, a stop begins after {quiet_s:g} s, a thief comes, and the alarm ends it.\n',
        flush=True,
    )
