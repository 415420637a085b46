"""What the console's node costs, unwatched and watched, and how soon the page shows an alarm."""

import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
from playwright.sync_api import Browser, sync_playwright

from benchmarks.measure import print_table
from rssi_bringup.supervisor import Supervisor
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_sim.rig import free_port
from rssi_sim.world import World

SAMPLE_S = 15
_WHEN_ALARM_SHOWS = """() => {
    const banner = document.getElementById('banner');
    window.shown = new Promise((resolve) => new MutationObserver(() => {
        if (banner.classList.contains('alarm')) requestAnimationFrame(() => resolve(Date.now()));
    }).observe(banner, {attributes: true}));
}"""


def measure_console(browser: Browser, packages: int) -> list[str]:
    """Return one row of the table."""
    world, port = World(tags=packages), free_port()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        path = write_truck(folder, world, console={'port': port}, recorder={'enabled': False})
        domain = stack.enter_context(dds.spare_domain())
        system = stack.enter_context(Supervisor(path, domain=domain, log_level='warn'))
        truck = stack.enter_context(LiveTruck(world, system.vehicle))
        alarms = stack.enter_context(Client(domain=domain)).listen(topics.ALARM, keep=10)
        alarms.wait_for(lambda state: state.secure)
        node = psutil.Process(system.processes['console'].pid)
        unwatched = node.cpu_percent(SAMPLE_S)
        page = stack.enter_context(browser.new_page())
        page.goto(f'http://127.0.0.1:{port}/')
        page.wait_for_selector('#banner.secure')
        watched = node.cpu_percent(SAMPLE_S)
        page.evaluate(_WHEN_ALARM_SHOWS)
        truck.play('steal', 'package1')
        alarms.wait_for(lambda state: state.sounding)
        received_s = time.time()
        delay_ms = page.evaluate('shown') - 1000 * received_s
        memory_mb = node.memory_info().rss / 1e6
    return [str(packages), f'{unwatched}%', f'{watched}%', f'{memory_mb:.0f}', f'{delay_ms:.0f}']


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which('chromium'))
        rows = [measure_console(browser, packages) for packages in (4, 100)]
    print_table(['Packages', 'CPU, unwatched', 'CPU, one page', 'MB', 'Topic to page, ms'], rows)


if __name__ == '__main__':
    main()
