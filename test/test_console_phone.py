"""A phone on the vehicle's Wi-Fi: Chromium and the console, in network namespaces of their own.

A script plays the detector, so that each alarm comes at a chosen moment.
"""

import hashlib
import os
import ssl
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.browser import CHROMIUM, log_in, press
from harness.hosts import two_hosts
from rssi_bringup.supervisor import Supervisor
from rssi_common import journal
from rssi_common.causes import Level
from rssi_common.events import Event
from rssi_common.operators import Operators
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client, Inbox
from rssi_common.ros.to_messages import event_message
from rssi_msgs import msg
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not CHROMIUM or os.geteuid() != 0, reason='needs Chromium, and root for network namespaces'
    ),
]

ADDRESS, PORT = '10.42.0.1', 8770
NAMES = [
    f'Iridium radiography source in its overpack, for the refinery, no. {n}' for n in range(12)
]
NOTE_VOLUMES = """
    window.volumes = [];
    window.GainNode = class extends GainNode {
        constructor(...options) { super(...options); volumes.push(this.gain); }
    };
"""
ALARM_TONE_IS_ON = '() => volumes.some((gain) => Math.abs(gain.value - 0.7) < 0.01)'


class ScriptedDetector:
    def __init__(self, client):
        self.alarms = {name: [] for name in NAMES}
        self.acknowledged = Inbox('acknowledge')
        self.events = client.publisher(topics.EVENTS)
        publisher = client.publisher(topics.ALARM)
        client.node.create_timer(0.2, lambda: publisher.publish(self._state()))
        client.node.create_service(topics.ACKNOWLEDGE.type, 'acknowledge', self._acknowledge)

    def alarm(self, number, cause='outside'):
        raised = msg.Condition(level=msg.Level(value=Level.ALARM), present=True)
        raised.cause.name, raised.since.sec = cause, sum(map(len, self.alarms.values()))
        self.alarms[NAMES[number]].append(raised)

    def _state(self):
        state = msg.AlarmState(shipment='S-1', level=msg.Level(value=Level.NORMAL), secure=True)
        for name, alarms in self.alarms.items():
            level = msg.Level(value=Level.ALARM if alarms else Level.NORMAL)
            package = msg.PackageState(name=name, tag='tag1', level=level, conditions=alarms)
            package.custody.value = msg.Custody.GUARDED
            state.packages.append(package)
            state.sounding |= any(not alarm.acknowledged_by for alarm in alarms)
            if alarms:
                state.level, state.secure = level, False
        return state

    def _acknowledge(self, request, response):
        for name in request.packages or NAMES:
            for alarm in self.alarms[name]:
                alarm.acknowledged_by = request.credential.operator_name
        self.acknowledged.put([NAMES.index(name) for name in request.packages])
        response.success = True
        return response


class Cab:
    def __init__(self, stack, folder):
        self.computer, self.wifi = stack.enter_context(two_hosts())
        path = write_vehicle(
            folder, ['ap1'], 1, DEMO_MODEL, console={'host': ADDRESS, 'port': PORT}
        )
        self.operators = Operators(folder / 'keys')
        self.operators.add('driver', 'open sesame')
        (folder / 'data').mkdir(exist_ok=True)
        self.journal = journal.Journal(folder / 'data' / journal.FILE_NAME, journal.Head())
        domain = stack.enter_context(dds.spare_domain())
        with self.computer.entered():
            self.system = stack.enter_context(Supervisor(path, domain=domain, nodes=['console']))
            self.client = stack.enter_context(Client(domain=domain))
        self.detector = ScriptedDetector(self.client)
        self.client.listen(topics.NODE_STATUS).wait_for()
        with self.wifi.entered():
            playwright = stack.enter_context(sync_playwright())
        self.browser = playwright.chromium.launch(executable_path=CHROMIUM)

    def fingerprint(self):
        with self.wifi.entered():
            served = ssl.get_server_certificate((ADDRESS, PORT))
        return hashlib.sha256(ssl.PEM_cert_to_DER_cert(served)).hexdigest()


@pytest.fixture(scope='module')
def cab(tmp_path_factory):
    with ExitStack() as stack:
        yield Cab(stack, tmp_path_factory.mktemp('phone'))


@pytest.fixture
def page(cab):
    """A small phone that was given the http:// address, and has logged in."""
    cab.detector.alarms = {name: [] for name in NAMES}
    cab.operators.add('driver', 'open sesame')
    size = {'width': 360, 'height': 560}
    page, errors = cab.browser.new_page(viewport=size, ignore_https_errors=True), []
    page.on('pageerror', lambda error: errors.append(error))
    page.add_init_script(NOTE_VOLUMES)
    page.goto(f'http://{ADDRESS}:{PORT}/')
    assert page.url == f'https://{ADDRESS}:{PORT}/'
    press(page, 'Log in')
    log_in(page, 'open sesame')
    expect(page.locator('h1')).to_have_text('All aboard')
    yield page
    page.close()
    assert not errors


def test_a_login_in_clear_is_refused(cab):
    with cab.wifi.entered(), closing(HTTPConnection(ADDRESS, PORT)) as link:
        body = '{"name": "driver", "secret": "open sesame"}'
        link.request('POST', '/api/login', body, {'Content-Type': 'application/json'})
        assert link.getresponse().status == 403


def test_a_phone_sounds_through_a_restart_and_acknowledges_only_what_it_showed(cab, page):
    fingerprint, banner = cab.fingerprint(), page.locator('#banner')
    page.get_by_label('Find a package').fill('no. 3')
    page.locator('#packages .row').click()
    cab.detector.alarm(7)
    expect(page.locator('#packages li').first).to_contain_text(NAMES[7])
    expect(page.locator('#detail h2')).to_contain_text(NAMES[7])
    page.wait_for_function(ALARM_TONE_IS_ON)

    cab.journal.add([Event('raised', shipment='S-1', level=Level.ALARM, cause='shielded')])
    cab.journal.sync()
    routine = [Event('armed', shipment='S-1') for _ in range(60)]
    cab.journal.add(routine)
    for event in routine:
        cab.detector.events.publish(event_message(event))
    page.evaluate(f'() => setInterval(() => window.fellSilent ||= !({ALARM_TONE_IS_ON})(), 20)')
    cab.system.processes['console'].terminate()
    expect(page.locator('#events')).to_contain_text('shielding bag')  # read at the next start
    cab.detector.alarm(2)
    expect(banner.locator('p').first).to_contain_text(NAMES[2])
    assert page.evaluate('fellSilent') is False
    assert cab.fingerprint() == fingerprint

    page.evaluate('async () => { window.alarms = await import("./alarms.js"); }')
    page.wait_for_function('() => alarms.seenAlarms().length === 2')
    press(page, 'Acknowledge')
    expect(page.locator('dialog')).to_contain_text('Log in')
    cab.detector.alarm(9)
    expect(banner.locator('p').first).to_contain_text(NAMES[9])
    log_in(page, 'open sesame')
    assert sorted(cab.detector.acknowledged.wait_for()) == [2, 7]
    expect(page.locator('#packages')).to_contain_text('acknowledged by driver')
    expect(banner.locator('p').first).to_contain_text(NAMES[9])
    assert page.evaluate(ALARM_TONE_IS_ON)
    assert banner.bounding_box()['height'] < 340


def test_a_double_tap_confirms_nothing_and_a_new_secret_is_asked_for(cab, page):
    with page.expect_event('request', lambda request: 'custody' in request.url) as first_action:
        page.locator('#packages .row').first.click()
        page.get_by_role('button', name='Release', exact=True).click(trial=True)
        hit = page.evaluate("""() => {
            document.querySelector('[data-do=release]').click();
            const { x, y } = document.querySelector('dialog .primary').getBoundingClientRect();
            return document.elementFromPoint(x + 20, y + 20).tagName;
        }""")
        assert hit != 'BUTTON'
        press(page, 'Cancel')

        cab.detector.alarm(0)
        page.wait_for_function(ALARM_TONE_IS_ON)
        cab.operators.add('driver', 'a new secret')
        expect(page.locator('#banner')).to_contain_text('Last known: alarm')
        assert page.evaluate(ALARM_TONE_IS_ON)
        press(page, 'Log in')
        log_in(page, 'a new secret')
        press(page, 'Acknowledge')
    assert first_action.value.url.endswith('acknowledge')
    expect(page.locator('h1')).to_have_text('Alarm, acknowledged')
