"""The cab console in Chromium, in front of the real nodes and simulated tags."""

import json
import signal
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.browser import CHROMIUM, PHONE, confirm, log_in, press
from rssi_bringup.supervisor import Supervisor
from rssi_common import journal
from rssi_common.operators import Operators
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_common.vehicle import editing
from rssi_guard.demo.truck import LiveTruck, write_truck
from rssi_guard.ros import demo_controls
from rssi_msgs import msg
from rssi_sim.rig import free_port
from rssi_sim.world import World

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason='needs Chromium: apt install chromium'),
]

SECRET = 'open sesame'
MARKUP = '<img src=x onerror=alert(1)>'
# Notes when each headline first shows, without waiting for a test to look.
LOG_HEADLINES = """
    window.shownAt = {};
    new MutationObserver(() => {
        shownAt[document.querySelector('h1')?.textContent] ??= Date.now() / 1000;
    }).observe(document, {subtree: true, childList: true});
"""


@dataclass
class Cab:
    system: Supervisor
    truck: LiveTruck
    client: Client
    port: int

    def journal(self):
        return list(journal.read_journal(self.system.vehicle.data_path / journal.FILE_NAME))


@pytest.fixture(scope='module')
def cab(tmp_path_factory):
    world, port = World('A', tags=3, seed=1), free_port()
    packages = {'gauge': {'tag': 'tag1'}, MARKUP: {'tag': 'tag2'}}
    path = write_truck(
        tmp_path_factory.mktemp('cab'),
        world,
        packages=packages,
        console={'port': port, 'demo': True},
        recorder={'enabled': False},
    )
    with ExitStack() as stack:
        domain = stack.enter_context(dds.spare_domain())
        system = stack.enter_context(Supervisor(path, domain=domain, modules=demo_controls.MODULES))
        Operators(system.vehicle.keys_path).add('driver', SECRET)
        truck = stack.enter_context(LiveTruck(world, system.vehicle))
        client = stack.enter_context(Client(domain=domain))
        client.listen(topics.NODE_STATUS).wait_for(lambda status: status.node == 'console')
        yield Cab(system, truck, client, port)


@pytest.fixture(scope='module')
def browser():
    # other.example stands for a site whose name has been pointed at this computer.
    arguments = ['--host-resolver-rules=MAP other.example 127.0.0.1']
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=arguments)


@pytest.fixture
def page(cab, browser):
    """A phone that shows "All aboard". A script error or a breach of the policy fails the test."""
    page, errors = browser.new_page(viewport=PHONE), []
    page.on('pageerror', lambda error: errors.append(error))
    page.on('console', lambda line: 'Content Security' in line.text and errors.append(line.text))
    page.add_init_script(LOG_HEADLINES)
    page.goto(f'http://127.0.0.1:{cab.port}/')
    expect(page.locator('h1')).to_have_text('All aboard')
    yield page
    page.close()
    assert not errors


def test_a_quiet_truck_shows_its_packages_anchors_and_plots(page):
    expect(page.locator('#packages li')).to_have_count(2)
    expect(page.locator('#packages')).to_contain_text(MARKUP)
    expect(page.locator('#packages')).to_contain_text('battery 4.0 V')
    expect(page.locator('[data-region=interior] .package')).to_have_count(2)
    expect(page.locator('.signals li').first).to_contain_text('dBm')
    expect(page.locator('#events')).to_contain_text('gauge: Armed')
    assert page.locator('img').count() == 0
    assert page.evaluate('document.documentElement.scrollWidth') <= 390


def test_an_operator_approves_only_the_edits_that_the_page_showed(cab, page):
    with editing(cab.system.vehicle.path) as document:
        document['detector'] = {'watchdog_s': 9}
    press(page, 'Approve edits')
    expect(page.locator('#dialog')).to_contain_text('detector.watchdog_s from the default to 9')
    with editing(cab.system.vehicle.path) as document:
        document['filter'] = {'watchdog_s': 9}
    expect(page.locator('#banner')).to_contain_text('filter')
    press(page, 'Approve')
    log_in(page, SECRET)
    expect(page.locator('#dialog')).to_contain_text('The edits have changed')
    press(page, 'Cancel')
    press(page, 'Approve edits')
    press(page, 'Approve')
    expect(page.locator('h1')).to_have_text('All aboard')
    approved = [event for event in cab.journal() if event.kind == 'edit_applied']
    assert [event.operator_name for event in approved[-2:]] == ['driver'] * 2


def test_a_theft_shows_at_once_and_an_operator_acknowledges_it(cab, page):
    published = []
    cab.client.node.create_subscription(
        topics.ALARM.type,
        topics.ALARM.name,
        lambda state: state.level.value == msg.Level.ALARM and published.append(time.time()),
        topics.ALARM.qos,
    )
    cab.truck.play('steal', 'gauge')
    expect(page.locator('h1')).to_have_text('Alarm')
    expect(page.locator('#banner')).to_contain_text('gauge')

    press(page, 'Acknowledge')
    log_in(page, 'not the secret')
    expect(page.locator('dialog')).to_contain_text('Wrong name or secret')
    log_in(page, SECRET)
    expect(page.locator('h1')).to_have_text('Alarm, acknowledged')
    assert page.evaluate('shownAt.Alarm') - published[0] < 0.5
    assert {e.operator_name for e in cab.journal() if e.kind == 'acknowledged'} == {'driver'}
    refused = [(e.operator_name, e.detail) for e in cab.journal() if e.kind == 'refused']
    assert refused == [('driver', 'console login from 127.0.0.1')]

    with cab.truck.paused() as world:
        world.place(0, (1.5, 0, 1))
        world.shut_doors()
    expect(page.locator('h1')).to_have_text('All aboard')


def test_an_operator_releases_disarms_and_arms(cab, page):
    press(page, 'Log in')
    log_in(page, SECRET)
    expect(page.locator('#account')).to_have_text('Log out driver')
    page.locator('#packages .row').first.click()
    press(page, 'Release')
    page.get_by_label('minutes').fill('2000')
    page.get_by_label('Reason').fill('for the customer')
    confirm(page, 'Release')
    expect(page.locator('dialog')).to_contain_text('lasts at most')
    expect(page.get_by_label('Reason')).to_have_value('for the customer')
    page.get_by_label('minutes').fill('7')
    confirm(page, 'Release')
    expect(page.locator('#toast')).to_have_text('Gauge released for 7 min')
    expect(page.locator('#banner')).to_contain_text('gauge: released for 7 min more')
    press(page, 'More')
    confirm(page, 'Release all packages')
    press(page, 'Release all')
    expect(page.locator('#packages .unguarded .state')).to_have_count(2)
    press(page, 'Check and arm')
    expect(page.locator('dialog[open]').or_(page.locator('#banner.secure')).first).to_be_visible()
    if page.locator('dialog[open]').count():
        press(page, 'Arm anyway')
    expect(page.locator('h1')).to_have_text('All aboard')
    done = {(e.kind, e.package) for e in cab.journal() if e.operator_name == 'driver'}
    assert done >= {(kind, name) for kind in ('released', 'armed') for name in ('gauge', MARKUP)}


def test_the_demo_s_controls_name_the_chosen_package_and_anchor(cab, page):
    bagged, killed = (
        cab.client.listen(demo_controls.play_topic(play)) for play in ('bag', 'kill_anchor')
    )
    page.locator('#packages .row').last.click()
    press(page, 'Bag')
    log_in(page, SECRET)
    assert bagged.wait_for().data == MARKUP
    page.get_by_label('Anchor', exact=True).select_option('ap9')
    press(page, 'Kill anchor')
    assert killed.wait_for().data == 'ap9'


def test_a_muted_page_says_so_and_is_not_counted_as_heard(cab, browser):
    statuses = cab.client.listen(topics.NODE_STATUS)
    page = browser.new_page()
    # Playwright's own queries count as a touch, so none is made until the page has reported.
    with page.expect_request('**/api/poll') as first:
        page.goto(f'http://127.0.0.1:{cab.port}/')
    assert json.loads(first.value.post_data)['audible'] is False
    statuses.wait_for(lambda status: not status.audible)
    page.get_by_text('Sound is off').click()
    expect(page.locator('#muted')).to_be_hidden()
    statuses.wait_for(lambda status: status.audible)
    page.close()


@pytest.mark.parametrize(
    ('node', 'why'), [('detector', 'detector is not reporting'), ('console', 'does not answer')]
)
def test_a_node_that_hangs_and_is_killed_shows_as_lost(cab, page, node, why):
    process = cab.system.processes[node]
    process.send_signal(signal.SIGSTOP)  # a killed node would be back before the 3 s are up
    stopped_s = time.time()
    page.evaluate('shownAt = {}')
    expect(page.locator('#banner.lost')).to_contain_text(why)
    assert page.evaluate('shownAt["No data"]') - stopped_s < 4
    assert page.locator('.secure').count() == 0
    process.kill()
    expect(page.locator('h1')).to_have_text('All aboard')


class OtherSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header('Content-Type', 'text/html')
        self.end_headers()

    def log_message(self, *_):
        pass


def test_another_site_can_neither_read_nor_frame_the_console(cab, browser):
    console = f'http://127.0.0.1:{cab.port}/'
    page = browser.new_page()
    with ThreadingHTTPServer(('127.0.0.1', 0), OtherSite) as site:
        threading.Thread(target=site.serve_forever, args=[0.05], daemon=True).start()
        page.goto(f'http://127.0.0.1:{site.server_port}/')
        site.shutdown()
    attempt = """([url, type]) => fetch(url + 'api/poll', {
        method: 'POST', body: '{}', headers: {'Content-Type': type}
    }).then(response => response.text(), () => 'refused')"""
    for content_type in ('application/json', 'text/plain'):
        assert page.evaluate(attempt, [console, content_type]) == 'refused'
    page.set_content(f'<iframe src="{console}"></iframe>')
    assert page.frames[1].locator('#banner').count() == 0
    assert page.goto(f'http://other.example:{cab.port}/').status == 421
    page.close()


def test_the_survey_page_records_cancels_relabels_and_resumes(cab, page):
    press(page, 'Survey')
    press(page, 'Begin or resume')
    log_in(page, SECRET)
    expect(page.locator('.prompt')).to_contain_text('Carry the tag to the left of the box')
    expect(page.locator('.prompt .result', has_text='Nothing is coming')).to_have_count(0)
    press(page, 'I am there: start')
    expect(page.locator('.prompt h2')).to_have_text('Hold at spot 1 of 5')
    expect(page.locator('.prompt h2')).to_have_text('Move to spot 2 of 5')
    press(page, 'Cancel')
    page.get_by_label('Zone of stretch 1').select_option('right-shut')
    press(page, 'Close the survey')
    press(page, 'Begin or resume')
    expect(page.locator('.stretches .undone select')).to_have_value('right-shut')
    saved = json.loads((cab.system.vehicle.data_path / 'survey/survey.json').read_text())
    assert [stretch['by'] for stretch in saved['stretches']] == ['driver']
