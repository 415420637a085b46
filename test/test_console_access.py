"""What the console's server lets a client do, over plain HTTP on loopback."""

import json
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

import pytest
from diagnostic_msgs.msg import DiagnosticArray

from rssi_bringup.supervisor import Supervisor
from rssi_common.operators import Operators
from rssi_common.ros import dds, topics
from rssi_common.ros.client import Client
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle

pytestmark = pytest.mark.slow

DIAGNOSTICS = topics.Topic('/diagnostics', DiagnosticArray, topics.HEARTBEAT, '')
LOGIN = {'name': 'driver', 'secret': 'open sesame'}
ACTIONS = [
    *(f'custody/{service.name}' for service in topics.SERVICES),
    'survey/open',
    'demo/steal',
]


class Console:
    """The console node alone."""

    def __init__(self, system, client):
        self.client = client
        self.operators = Operators(system.vehicle.keys_path)
        self.operators.add(**LOGIN)
        self.connect = HTTPConnection

    def wait_until_served(self):
        def urls(array):
            return [v.value for status in array.status for v in status.values if v.key == 'url']

        self.url = urlsplit(urls(self.client.listen(DIAGNOSTICS).wait_for(urls))[0])
        return self

    def ask(self, method, path, body=None, source='127.0.0.1', **headers):
        link = self.connect(self.url.hostname, self.url.port, source_address=(source, 0))
        with closing(link):
            link.request(method, path, body, {'Content-Type': 'application/json'} | headers)
            response = link.getresponse()
            response.text = response.read().decode()
        return response

    def post(self, path, fields=None, **options):
        return self.ask('POST', f'/api/{path}', json.dumps(fields or {}), **options)

    def log_in(self):
        return {'Authorization': 'Bearer ' + json.loads(self.post('login', LOGIN).text)['token']}


@contextmanager
def running(folder, **settings):
    path = write_vehicle(folder, ['ap1'], 1, DEMO_MODEL, console=settings)
    with ExitStack() as stack:
        domain = stack.enter_context(dds.spare_domain())
        system = stack.enter_context(Supervisor(path, domain=domain, nodes=['console']))
        yield Console(system, stack.enter_context(Client(domain=domain)))


@pytest.fixture(scope='module')
def console(tmp_path_factory):
    with running(tmp_path_factory.mktemp('console')) as started:
        yield started.wait_until_served()


def test_by_default_it_is_on_loopback_and_claims_nothing_without_a_detector(console):
    assert console.url.hostname == '127.0.0.1'
    update = json.loads(console.post('poll').text)
    assert (update['overview'], update['age_s']) == (None, None)


def test_every_response_forbids_outside_assets(console):
    for path in ('/', '/main.js', '/nothing'):
        assert "default-src 'none'" in console.ask('GET', path).headers['Content-Security-Policy']


def test_only_the_page_s_own_files_are_served(console):
    assert console.ask('GET', '/../node.py').status == 404


@pytest.mark.parametrize('action', ACTIONS)
def test_every_action_needs_a_login(console, action):
    assert console.post(action).status == 401
    assert console.post(action, Authorization='Bearer guess').status == 401


@pytest.mark.parametrize(
    ('headers', 'status'),
    [
        ({'Origin': 'http://other.example'}, 403),
        ({'Origin': 'null'}, 403),
        ({'Host': 'other.example', 'Origin': 'http://other.example'}, 421),
        ({'Content-Type': 'text/plain'}, 415),
    ],
)
def test_what_another_site_could_send_is_refused_even_with_a_token(console, headers, status):
    headers = headers | console.log_in()
    assert {console.post(path, **headers).status for path in ('poll', 'custody/arm')} == {status}


@pytest.mark.parametrize(
    'body',
    [
        b'',
        b'[]',
        b'\xff',
        b'[' * 5000,
        b'{"minutes": -1}',
        b'{"minutes": NaN}',
        b'{"packages": [7]}',
    ],
)
def test_a_bad_request_gets_a_message(console, body):
    response = console.ask('POST', '/api/custody/disarm', body, **console.log_in())
    assert response.status == 400
    assert 'must be' in response.text


def test_an_action_without_a_detector_says_that_nothing_was_done(console):
    assert 'nothing was done' in console.post('custody/acknowledge', **console.log_in()).text


def test_a_real_vehicle_has_no_demo_controls(console):
    assert console.post('demo/steal', **console.log_in()).status == 404


def test_logging_out_or_removing_the_operator_ends_a_session(console):
    first, second = console.log_in(), console.log_in()
    console.post('logout', **first)
    assert console.post('custody/arm', **first).status == 401
    console.operators.remove('driver')
    assert console.post('custody/arm', **second).status == 401
    console.operators.add(**LOGIN)


def test_guessing_is_stopped_and_reported_and_locks_out_nobody_else(console):
    def attempt(secret):
        return console.post('login', LOGIN | {'secret': secret}, source='127.0.0.2').status

    assert [attempt(f'guess {number}') for number in range(5)] == [403] * 5
    assert attempt(LOGIN['secret']) == 429
    assert console.post('login', LOGIN).status == 200
    status = console.client.listen(topics.NODE_STATUS).wait_for(lambda each: each.notices)
    assert status.notices[0].cause.name == 'authentication_failed'


def test_a_console_for_the_network_waits_for_its_port_and_needs_a_login_to_read(tmp_path):
    subprocess.run(
        [
            'openssl',
            'req',
            '-x509',
            '-newkey',
            'ed25519',
            '-nodes',
            '-subj',
            '/CN=cab',
            '-keyout',
            'cab.pem',
            '-out',
            'cab.pem',
            '-addext',
            'subjectAltName=IP:127.0.0.1',
        ],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    trust = ssl.create_default_context(cafile=tmp_path / 'cab.pem')
    taken = socket.create_server(('127.0.0.1', 0))
    settings = {'port': taken.getsockname()[1], 'names': 'cab.example', 'certificate': 'cab.pem'}
    with taken, running(tmp_path, **settings) as console:
        status = console.client.listen(topics.NODE_STATUS).wait_for(lambda each: each.notices)
        assert status.notices[0].cause.name == 'output_failed'
        taken.close()
        console.wait_until_served()
        console.connect = lambda *to, **options: HTTPSConnection(*to, context=trust, **options)
        assert console.post('poll', Host='cab.example').status == 401
        assert console.post('poll', Host='cab.example', **console.log_in()).status == 200
