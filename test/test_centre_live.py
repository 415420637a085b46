"""The control centre with a real broker, real uplinks, a browser, and mail and webhook servers."""

import json
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.centre_rig import OPERATOR, SECRET, CentreRig
from harness.waiting import wait_until
from rssi_guard.cli import main
from rssi_guard.demo import broker

CHROMIUM = shutil.which('chromium')
ROBBED = 'Van <b>1</b>'

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (CHROMIUM and broker.PROGRAM),
        reason='needs Chromium and Mosquitto',
    ),
]


@pytest.fixture
def rig(tmp_path):
    with CentreRig(tmp_path, [ROBBED, 'Van 2', 'Van 3'], wait_s=1) as started:
        yield started


@pytest.fixture
def page(rig):
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        page, errors = playwright.chromium.launch(executable_path=CHROMIUM).new_page(), []
        page.on('pageerror', lambda error: errors.append(error))
        page.goto(rig.url)
        yield page
        assert not errors


def log_in(page):
    page.get_by_label('Operator').fill(OPERATOR)
    page.get_by_label('Secret').fill(SECRET)
    page.get_by_role('dialog').get_by_role('button', name='Log in').click()


def test_a_theft_is_escalated_taken_and_closed_though_broker_and_centre_are_killed(
    rig, page, tmp_path
):
    van, banner = rig.start_vehicle(ROBBED, 40, heartbeat_s=0.5), page.locator('#banner h1')
    expect(banner).to_have_text('Log in')
    assert ROBBED not in page.inner_text('body')
    page.locator('#account').click()
    log_in(page)
    expect(banner).to_have_text('No incidents')
    wait_until(lambda: rig.is_mirrored(van))

    # The broker confirms the theft to the van, and is killed before the centre has it.
    rig.kill_centre()
    expect(banner).to_have_text('No data')
    expect(page.locator('.badge').first).to_have_text('Unknown')
    van.steal(*van.packages)
    van.recover()
    cursor, last = van.journal_path.with_name('uplink.json'), 1 + 5 * len(van.packages)
    wait_until(lambda: json.loads(cursor.read_bytes())['sequence'] == last)
    rig.broker.kill()
    rig.broker.start()
    rig.hook_status = 500
    rig.start_centre()

    expect(banner).to_have_text(f'Alarm: {ROBBED}')
    card = page.locator('#incidents article')
    expect(card).to_contain_text('Chief was not reached')
    expect(card).to_contain_text('Tell the regulator: by')
    rig.hook_status = 200
    expect(card).to_contain_text('Chief was told')
    wait_until(lambda: rig.is_mirrored(van))
    (mail,), (hook,) = rig.mails, rig.hooks
    assert mail['Subject'] == f'rssi-guard: Alarm: {ROBBED}'
    assert 'Package' not in mail.get_content()
    assert mail.get_content_type() == 'text/plain'
    assert 'Packages (40)' in hook['message']

    card.get_by_role('button', name='Take').click()
    log_in(page)  # the page went on showing the fleet, but the restart ended the right to act
    expect(banner).to_have_text('1 incident open')
    card.get_by_role('button', name='Close').click()
    page.get_by_label('Outcome').select_option('Package recovered')
    page.get_by_label('Note').fill('<i>back</i>')
    page.get_by_role('button', name='Close the incident').click()
    expect(banner).to_have_text('No incidents')
    expect(page.locator('#closed')).to_contain_text('Closed: Package recovered. <i>back</i>')

    mirror = str(rig.mirror_of(ROBBED).parent)
    assert main(['verify', mirror]) == 0
    assert main(['report', mirror, '--out', str(tmp_path / 'report.html')]) == 0
    assert main(['test-contacts', str(rig.folder)]) == 0
    assert rig.hooks[-1]['title'] == rig.mails[-1]['Subject'] == 'rssi-guard: test'


def test_a_vehicle_can_reach_only_its_own_topics_and_the_centre_can_write_no_event(rig):
    answers, received = [], []
    password = rig.folder / 'vehicles/Van%203/mqtt-password'
    van = rig.connect('Van%203', password, client_id='@centre')
    van.on_publish = lambda *answer: answers.append(str(answer[3]))
    van.on_message = lambda *message: received.append(message[2].topic)
    van.subscribe('#')
    for topic in 'Van%202/events', 'Van%202/resend', 'Van%203/resend':
        van.publish(f'rssi-guard/{topic}', b'{}', qos=1)
    wait_until(lambda: len(answers) == 3)
    assert answers == ['Not authorized'] * 3

    wait_until(lambda: not rig.post('poll')['problem'])
    van.publish('rssi-guard/Van%203/events', b'\xff' * 900_000, qos=1).wait_for_publish()
    rig.start_vehicle('Van 2', 1)
    wanted = {'fault': 1, 'secure': 1, 'never_heard': 1}
    wait_until(lambda: rig.post('poll')['counts'] == wanted)
    assert not received

    rig.kill_centre()
    centre = rig.connect('@centre', rig.folder / 'keys/mqtt-password')
    centre.on_publish = van.on_publish
    centre.publish('rssi-guard/Van%202/events', b'{}', qos=1)
    wait_until(lambda: len(answers) == 5)
    assert answers[-1] == 'Not authorized'


def test_the_fleet_demo_ends_on_a_theft_and_a_silent_truck():
    command = [sys.executable, '-m', 'rssi_guard', 'demo', '--fleet', '--headless']
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert 'Alarm, Truck 1' in ended.stdout
    assert 'Vehicle silent, Truck 7' in ended.stdout


def test_the_centre_imports_no_ros():
    blocked = "sys.modules.update(dict.fromkeys(['rclpy', 'rssi_msgs', 'std_msgs']))"
    script = f'import sys; {blocked}; import rssi_guard.verbs.centre, rssi_centre.page'
    assert subprocess.run([sys.executable, '-c', script]).returncode == 0
