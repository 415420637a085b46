"""What the console's node costs, how long loading takes, and how soon the page shows an alarm."""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright
from rclpy.serialization import deserialize_message

from benchmarks.measure import print_table
from harness.browser import CHROMIUM, PHONE, confirm, log_in, press
from rssi_bringup.supervisor import Supervisor
from rssi_common.operators import Operators
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim.rig import free_port
from rssi_sim.world import World

SAMPLE_S = 8
THEFTS = 3
SECRET = 'open sesame'
_WHEN_IT_SHOWS = """([id, text]) => {
    const part = document.getElementById(id);
    window.shown = new Promise((resolve) => new MutationObserver(() => {
        if (part.textContent.includes(text)) requestAnimationFrame(() => resolve(Date.now() / 1e3));
    }).observe(part, {subtree: true, childList: true}));
}"""


def consignment(packages: int, tags: int) -> str:
    """Return a table in which the packages beyond the number of tags travel without one."""
    rows = (
        f'P-{n},{f"tag{n}" if n <= tags else "none"},UN2915,Mo-99,43 GBq,Clinic {n % 20},S{n % 20}'
        for n in range(1, packages + 1)
    )
    return '\n'.join(['Package,Tag,UN number,Nuclide,Activity,Consignee,Stop', *rows])


def time_loading(page: Page, file: Path) -> list[float]:
    """Return the seconds from choosing a file to its preview, and from Load to the list."""
    press(page, 'Load a consignment')
    page.evaluate(_WHEN_IT_SHOWS, ['dialog', 'Check the consignment'])
    chosen_s = time.time()
    page.get_by_label('File').set_input_files(file)
    read_s = page.evaluate('shown') - chosen_s
    page.evaluate(_WHEN_IT_SHOWS, ['packages', 'P-'])
    page.evaluate("() => addEventListener('submit', () => window.sent = Date.now() / 1e3)")
    confirm(page, 'Load')
    return [read_s, page.evaluate('shown') - page.evaluate('sent')]


def time_theft(page: Page, truck: LiveTruck, states: list[tuple[float, bytes]], tag: int) -> float:
    """Return the seconds from a state's arrival at another subscriber to the banner."""
    page.evaluate(_WHEN_IT_SHOWS, ['banner', f'P-{tag + 1}: outside'])
    states.clear()
    with truck.paused() as world:
        world.steal(tag)
    shown_s = page.evaluate('shown')
    for received_s, serialised in list(states):
        package = deserialize_message(serialised, topics.ALARM.type).packages[tag]
        if package.cause.name == 'outside':
            return float(shown_s - received_s)
    raise RuntimeError('the page showed an alarm that was not published')


def measure_console(browser: Browser, packages: int, tags: int) -> list[str]:
    """Return one row of the table."""
    world, port = World(tags=tags), free_port()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / 'day.csv').write_text(consignment(packages, tags))
        sections = {'packages': {}, 'console': {'port': port}, 'recorder': {'enabled': False}}
        path = write_truck(folder, world, **sections)
        domain = stack.enter_context(dds.spare_domain())
        system = stack.enter_context(Supervisor(path, domain=domain, log_level='error'))
        Operators(system.vehicle.keys_path).add('driver', SECRET)
        truck = stack.enter_context(LiveTruck(world, system.vehicle))
        client, states = stack.enter_context(Client(domain=domain)), []
        client.subscribe(topics.ALARM, lambda raw: states.append((time.time(), raw)), raw=True)
        client.listen(topics.NODE_STATUS).wait_for(lambda status: status.node == 'console')
        node = psutil.Process(system.processes['console'].pid)
        unwatched = node.cpu_percent(SAMPLE_S)
        page = stack.enter_context(browser.new_page(viewport=PHONE))
        page.goto(f'http://127.0.0.1:{port}/')
        press(page, 'Log in')
        log_in(page, SECRET)
        loading_s = time_loading(page, folder / 'day.csv')
        expect(page.locator('#banner')).to_contain_text(f'{tags} packages guarded')
        watched = node.cpu_percent(SAMPLE_S)
        delays_ms = [1000 * time_theft(page, truck, states, tag) for tag in range(THEFTS)]
        memory_mb = node.memory_info().rss / 1e6
    return [
        *(f'{packages:,} / {tags:,}', f'{unwatched}% / {watched}%', f'{memory_mb:.0f}'),
        '{:.2f} / {:.2f} s'.format(*loading_s),
        f'{statistics.median(delays_ms):.0f} / {max(delays_ms):.0f} ms',
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--packages', type=int, nargs='+', default=[4, 100, 1000])
    parser.add_argument('--tags', type=int, default=100, help='at most (default: %(default)s)')
    args = parser.parse_args()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        rows = [measure_console(browser, n, min(n, args.tags)) for n in args.packages]
    header = ['Packages / tags', 'Of one core: no page / one', 'MB', 'Reading / loading']
    print_table([*header, 'Topic to page: median / worst'], rows)


if __name__ == '__main__':
    main()
