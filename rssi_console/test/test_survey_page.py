"""The survey's page in Chromium, on a small phone. The server is real, and time is simulated."""

import shutil
import time
from concurrent.futures import Future
from dataclasses import replace

import pytest

from movement_detector.model import load_model, save_model
from rssi_common.causes import Cause
from rssi_common.operators import Operators
from rssi_common.vehicle import editing
from rssi_console.survey.data import load_survey
from rssi_console.web.app import ConsoleApp
from rssi_console.web.server import WebServer
from rssi_console.web.sessions import SessionStore
from rssi_console.web.settings import ConsoleSettings
from rssi_console.web.survey_api import SurveyApi
from rssi_console.web.view_model import ViewModel
from rssi_msgs import msg
from rssi_sim import DEMO_MODEL

sync_api = pytest.importorskip('playwright.sync_api')
expect, sync_playwright = sync_api.expect, sync_api.sync_playwright

CHROMIUM = shutil.which('chromium')
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason='needs Chromium')]
expect.set_options(timeout=30_000)

PHONE = {'width': 360, 'height': 560}


class Site:
    """The console without its node. The tag is put at each spot that the guide names."""

    def __init__(self, vehicle, world):
        self.vehicle, self.world, self.tag_works = vehicle, world, True
        self.state = msg.AlarmState()
        self.view = ViewModel(vehicle, lambda _: self.state)
        self.api = SurveyApi(self.view)
        self.sessions, operators = SessionStore(900, len), Operators(vehicle.keys_path)
        operators.add('driver', 'open sesame')
        self._salt = operators.salt('driver').hex()
        handlers = {'survey': self.api.handle}
        app = ConsoleApp(ConsoleSettings(), self.view, self.api, handlers, self.sessions, print)
        self.server = WebServer(app.application(), '127.0.0.1', 0, lambda: None)
        self.server.tried.wait()
        self.page = None
        self._beat_s = [0.0] * len(world.anchors)

    def open_page(self, browser):
        page = browser.new_page(viewport=PHONE)
        token = self.sessions.open('driver', self._salt, 'open sesame', time.monotonic())
        page.add_init_script(f'sessionStorage.token = "{token}"')
        page.goto(f'http://127.0.0.1:{self.server.port}/#survey')
        return page

    def call(self, function):
        """Return what a function returns in the server's thread."""
        result = Future()
        self.server.submit(lambda: result.set_result(function()))
        return result.result(30)

    def run(self, seconds, online=True):
        """Let simulated time pass, no faster than the page can follow."""
        for _ in range(seconds // 2):
            self.call(lambda: [self._round() for _ in range(10)])
            if online:
                self.page.evaluate(
                    'async () => (await import("./api.js")).post("poll", {survey: true})'
                )

    def resume(self, survey=None, guards_well=None):
        """Open the survey. With `guards_well`, it has a model of which training said so."""
        folder = self.vehicle.data_path / 'survey'
        if survey:
            shutil.copytree(survey, folder)
        self.press('Begin or resume')
        expect(self.page.locator('#survey-with')).to_be_visible()
        if guards_well is not None:
            model = load_model(DEMO_MODEL)
            forecast = replace(model.forecast, set_down_caught=float(guards_well))
            save_model(folder / 'model.npz', replace(model, forecast=forecast))
            self.call(lambda: self.api._guide.store.save_forecast('The verdict. Its details.'))
            self.world.open_doors()
        self.run(2)

    def press(self, name, double=False):
        button = self.page.get_by_role('button', name=name, exact=True).last
        with self.page.expect_response(lambda r: '/api/survey/' in r.url):
            button.click(click_count=1 + double, delay=60 * double)

    def confirm(self, name, answer):
        self.page.get_by_role('button', name=name, exact=True).click()
        self.press(answer)

    def shows(self, title, tone=None, text=''):
        """Check the prompt, and that the page fits the phone's width."""
        expect(self.page.locator('.prompt h2')).to_contain_text(title)
        if tone:
            expect(self.note(tone, text)).to_have_count(1)
        assert self.page.evaluate('document.documentElement.scrollWidth') <= PHONE['width']

    def note(self, tone, text=''):
        return self.page.locator(f'.prompt [data-tone={tone}]', has_text=text)

    def saved(self):
        return load_survey(self.vehicle.data_path / 'survey/survey.json')

    def start_walk_out(self):
        self.world.place(0, (1.5, 0, 1.05))
        self.run(2)
        self.press('Start a walk-out test')
        self.run(22)

    def walk_out(self):
        self.start_walk_out()
        self.world.carry(0, (-10, 0, 1))
        self.run(2)
        self.press('Crossing the sill now', double=True)
        self.run(12)

    def _round(self):
        world, guide = self.world, self.api._guide
        if guide and guide.phase == 'stretch':
            world.place(0, guide.activity.spot)
        dbm, now_s = world.step()[0].tolist(), world.time_s
        for anchor in set(range(len(dbm))) - world.dead_anchors:
            self._beat_s[anchor] = now_s
        ages = [now_s - beat_s for beat_s in self._beat_s]
        stream = msg.Stream(steady_s=now_s, anchors=world.anchors, heartbeat_age_s=ages)
        scans = [msg.RssiScan(tag='tag1', steady_s=now_s, rssi_dbm=dbm)] * self.tag_works
        self.api.on_scans(msg.RssiScanArray(stream=stream, scans=scans))
        self.view.on_alarm(b'state', time.monotonic())


@pytest.fixture(scope='module')
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def site(tmp_path, new_truck, browser):
    site, errors = Site(*new_truck(tmp_path)), []
    site.page = site.open_page(browser)
    site.page.on('pageerror', lambda error: errors.append(error))
    yield site
    site.page.close()
    site.server.close()
    site.api.close()
    assert not errors


def test_a_stretch_pauses_for_the_tag_the_phone_and_an_anchor(site, browser):
    site.resume()
    site.press('I am there: start', double=True)
    site.run(4)
    site.shows('spot 2 of 5')

    site.tag_works = False
    site.run(16)
    site.shows('Paused', 'bad', 'Nothing is coming from tag tag1')
    expect(site.page.get_by_role('button', name='Out of reach')).to_have_count(0)
    site.tag_works = True
    site.run(10)
    site.shows('Paused', 'good', 'heard again')
    site.press('I am there: continue')
    site.shows('Hold at spot 2 of 5')

    cab_screen = site.open_page(browser)
    site.page.route('**/api/*', lambda route: route.abort())
    site.shows('No connection')
    for _ in range(3):
        site.run(2, online=False)
        cab_screen.evaluate('async () => (await import("./api.js")).post("poll", {survey: true})')
    cab_screen.close()
    site.page.unroute('**/api/*')
    site.shows('Paused', 'caution', 'lost its connection')
    site.press('I am there: continue')
    site.shows('Hold at spot 3 of 5')

    site.world.kill_anchor(8)
    site.state.faults = [
        msg.Condition(cause=msg.Cause(name=Cause.ANCHOR_LOST.value, subject='ap9'))
    ]
    site.run(8)
    site.shows('Paused', 'bad', 'Anchor ap9 is not working')
    expect(site.page.locator('#survey-faults')).to_contain_text('ap9')

    site.confirm('Close the survey', 'Stop')
    assert [(each.measured, each.undone) for each in site.saved().stretches] == [(2, False)]


def test_a_double_tap_skips_one_zone_and_a_new_survey_keeps_the_tag(site):
    site.page.get_by_label('Survey tag').select_option('tag2')
    site.resume()
    site.press('I cannot get there', double=True)
    expect(site.page.locator('.prompt')).to_contain_text('to the right of the box')
    site.page.get_by_role('button', name='I cannot get there').click(trial=True)
    assert len(site.saved().stretches) == 1

    menu = site.page.get_by_label('Zone of stretch 1')
    menu.select_option('box-front-shut')
    expect(site.page.locator('.prompt')).to_contain_text('to the left of the box')
    assert menu.evaluate("""(menu) => {
        const width = menu.offsetWidth;
        Object.assign(menu.style, { width: 'max-content', maxWidth: 'none' });
        return menu.offsetWidth <= width;
    }""")
    site.press('Close the survey')
    site.confirm('Begin afresh', 'Begin')
    expect(site.page.locator('#survey-with')).to_contain_text('tag2')
    expect(site.page.locator('.stretches li')).to_have_count(0)


def test_tests_stay_on_record_through_undo_and_a_changed_box_ends_it(site, whole_survey):
    site.resume(whole_survey[0], guards_well=True)
    site.start_walk_out()
    site.press('Crossing the sill now', double=True)
    site.run(12)
    site.shows('Test the model', 'bad', 'add a stretch to sill-out-open')
    site.start_walk_out()
    site.tag_works = False
    site.run(4)
    site.shows('Test the model', 'caution', 'says nothing about the model')
    site.tag_works = True
    site.walk_out()
    site.shows('The test passed', 'good', 'an alarm')
    assert [test.outcome for test in site.saved().tests] == ['failed', 'stopped', 'passed']
    boxes = site.page.locator('#survey-tests .result')
    colours = boxes.evaluate_all('all => all.map(box => getComputedStyle(box).borderColor)')
    assert len(set(colours)) == 3

    site.press('Put the model into service')
    site.shows('Commissioned', 'good', 'The verdict.')
    site.press('Undo')
    site.shows('Doors shut')
    expect(boxes).to_have_count(3)
    site.press('Restore')
    site.shows('Commissioned')
    with site.page.expect_download() as download:
        site.press('Save the report')
    assert download.value.path().read_text().count('<td>this one') == 3

    with editing(site.vehicle.path) as document:
        document['box']['length_m'] = 6
    site.run(2)
    site.shows('Survey again')


def test_guarded_packages_and_a_bad_verdict_stay_on_the_page(site, whole_survey):
    site.state.packages = [msg.PackageState(custody=msg.Custody(value=msg.Custody.GUARDED))]
    site.resume(whole_survey[0], guards_well=False)
    site.shows('Test the model', 'caution', 'Disarm them')
    site.state.packages = []
    site.walk_out()
    site.press('Put the model into service')
    site.shows('In service, with limits', 'bad', 'The verdict.')
    expect(site.note('good')).to_have_count(0)
