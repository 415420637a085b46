"""The rehearsal's whole day, in Chromium at the size of a phone, in front of the real nodes."""

import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.browser import CHROMIUM, PHONE, confirm, log_in, press
from rssi_common import journal
from rssi_guard.demo.rehearsal import Rehearsal

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason='needs Chromium: apt install chromium'),
]


def begin_stop(page, name):
    expect(page.locator('#day')).to_contain_text(f'Next: {name}')
    press(page, 'Begin the stop')
    confirm(page, 'Release these')


def hand_over(page, button, receiver):
    press(page, button)
    page.get_by_label('Received by').fill(receiver)
    page.get_by_label('Received by').press('Enter')
    expect(page.locator('dialog')).to_be_hidden()


def from_menu(page, name):
    press(page, 'More')
    confirm(page, name)


def restart(page, rehearsal):
    """Kill the detector and the console, and wait until the page has the new detector's state."""
    for process in [rehearsal.system.processes[node] for node in ('detector', 'console')]:
        process.kill()
        process.wait()
    page.wait_for_event('requestfailed')
    page.wait_for_event('response', lambda each: each.ok and each.json().get('age_s') is not None)
    expect(page.locator('#banner')).to_contain_text('All aboard')


def play_the_day(page, rehearsal):
    instruction, secrets = page.locator('#extension'), rehearsal.logins
    with page.expect_download() as sample:
        press(page, 'Download the sample consignment')
    press(page, 'Load a consignment')
    page.get_by_label('File').set_input_files(sample.value.path())
    log_in(page, secrets['driver'])
    expect(page.locator('dialog')).to_contain_text('6 packages, 3 stops')
    expect(page.locator('dialog .caution').first).to_contain_text('otal')
    page.get_by_label('Name of the shipment').fill('Monday')
    confirm(page, 'Load')
    press(page, 'Pair tags')
    confirm(page, 'tag5')
    expect(page.locator('#banner')).to_contain_text('All aboard')
    with page.expect_response('**/custody/arm') as answer:
        press(page, 'Check and arm')
    if not answer.value.json()['success']:  # with the doors open, a package may be doubtful
        confirm(page, 'anyway')
        expect(page.locator('dialog')).to_be_hidden()

    begin_stop(page, 'City hospital')
    expect(page.locator('#packages .unguarded', has_text='Released')).to_have_count(2)
    hand_over(page, 'Hand over to Nuclear medicine', 'Receiver 1')
    hand_over(page, 'Hand over', 'Receiver 2')
    press(page, 'Swap the tag')
    confirm(page, 'tag6')
    press(page, 'Acknowledge')
    expect(page.locator('#banner')).to_contain_text('All aboard')
    press(page, 'False alarm')
    page.get_by_label('Reason').fill('a steel bin')
    confirm(page, 'Record it')

    expect(page.locator('dialog')).to_be_hidden()
    restart(page, rehearsal)
    begin_stop(page, 'Road works')
    log_in(page, secrets['driver'])
    expect(page.locator('#day')).to_contain_text('At Road works')
    expect(page.locator('#day')).to_contain_text('0 still inside')
    press(page, 'Hand over')
    page.get_by_label('Received by').fill('Receiver 3')
    confirm(page, 'Hand over')
    expect(instruction).to_contain_text('Pick it up')
    from_menu(page, 'Pick up a package')
    page.get_by_label('Package', exact=True).fill('OLD-401')
    page.locator('select[name=Tag]').select_option('tag7')
    page.get_by_label('Stop', exact=True).fill('Refinery')
    confirm(page, 'Pick up')
    expect(instruction).to_contain_text('Change the shift')
    expect(page.locator('#banner')).to_contain_text('All aboard')
    from_menu(page, 'Change the shift')
    log_in(page, secrets['relief'], 'relief')
    expect(page.locator('#shipment')).to_have_text('Monday, on duty: relief')

    press(page, 'Acknowledge')
    press(page, 'Declare missing')
    confirm(page, 'Declare missing')
    begin_stop(page, 'Refinery')
    hand_over(page, 'Hand over', 'Receiver 4')
    press(page, 'Close the shipment')
    confirm(page, 'Close the shipment')
    expect(instruction).to_contain_text('The day is over')


def test_a_crew_works_a_whole_day_from_a_phone_through_a_restart(tmp_path, domain, monkeypatch):
    monkeypatch.setenv('ROS_DOMAIN_ID', str(domain))
    with ExitStack() as stack:
        rehearsal = Rehearsal(stack, '127.0.0.1', drive_s=1, record=tmp_path)
        threading.Thread(target=list, args=[rehearsal.instructions()], daemon=True).start()
        browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=CHROMIUM)
        page, errors = browser.new_page(viewport=PHONE), []
        page.on('pageerror', lambda error: errors.append(error))
        page.goto(rehearsal.url)
        play_the_day(page, rehearsal)
        assert page.evaluate('document.documentElement.scrollWidth') <= PHONE['width']
    assert not errors

    events = list(journal.read_journal(tmp_path / journal.FILE_NAME))
    delivered = {e.package: e.receiver[-1] for e in events if e.kind == 'delivered'}
    assert delivered == {
        'GEN-101': '1',
        'CAL-102': '2',
        'DEN-201': '3',
        'CHK-202': '3',
        'RAD-301': '4',
        'LEV-302': '4',
    }
    alarms = [e for e in events if e.kind == 'raised' and e.level.name == 'ALARM']
    assert {e.package for e in alarms} == {'LEV-302', 'OLD-401'}
    assert all(e.position for e in alarms[:1])
    assert {(e.kind, e.package, e.operator_name) for e in events} >= {
        ('shipment_started', '', 'driver'),
        ('tag_replaced', 'LEV-302', 'driver'),
        ('false_alarm', 'LEV-302', 'driver'),
        ('picked_up', 'OLD-401', 'driver'),
        ('shift_changed', '', 'relief'),
        ('missing', 'OLD-401', 'relief'),
        ('shipment_closed', '', 'relief'),
        ('door_opened', '', ''),
    }
