"""`rssi-guard demo`, as a newcomer runs it."""

import json
import os
import re
import signal
import subprocess
import sys
from urllib.request import ProxyHandler, Request, build_opener

import psutil
import pytest
from rosbags.highlevel import AnyReader
from visualization_msgs.msg import Marker

from rssi_common import journal
from rssi_common.ros import topics
from rssi_guard.cli import main
from rssi_outputs.ros.markers_node import MARKERS

pytestmark = pytest.mark.slow

pytestmark = pytest.mark.slow

DEMO = [sys.executable, '-m', 'rssi_guard', 'demo']


def start(domain, *arguments):
    environment = os.environ | {'ROS_DOMAIN_ID': str(domain)}
    return psutil.Popen(
        [*DEMO, *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    )


def read_until(demo, pattern):
    return next(found for line in demo.stdout if (found := re.search(pattern, line)))


def test_headless_it_ends_on_the_stolen_package_s_alarm_and_leaves_a_record(
    domain, client, tmp_path, capsys
):
    alarms = client.listen(topics.ALARM)
    with start(domain, '--headless', '--record', tmp_path) as demo:
        output = demo.stdout.read()
    assert demo.returncode == 0
    assert 'ALARM for the stolen package' in output.splitlines()[-1]
    assert any(state.sounding for state in alarms.messages)
    events = journal.read_journal(tmp_path / journal.FILE_NAME)
    assert {e.package for e in events if e.level.name == 'ALARM'} == {'Radiography source'}
    with AnyReader(sorted(tmp_path.glob('bags/*'))) as bags:
        scans = bags.messages([each for each in bags.connections if each.topic == '/scans'])
        assert any(bags.deserialize(data, each.msgtype).scans for each, _, data in scans)
    assert main(['report', str(tmp_path), '--out', str(tmp_path / 'report.html')]) == 0
    assert main(['replay', str(tmp_path)]) == 0

    assert main(['demo', '--headless', '--record', str(tmp_path)]) == 2
    assert 'holds a record already' in capsys.readouterr().err


def test_a_visitor_plays_while_status_and_rviz_look_on(domain, client, monkeypatch, capsys):
    def post(path, token='', **fields):
        headers = {'Content-Type': 'application/json', 'Authorization': f'Bearer {token}'}
        request = Request(f'{url}api/{path}', json.dumps(fields).encode(), headers)
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)

    monkeypatch.setenv('ROS_DOMAIN_ID', str(domain))
    markers = client.listen(MARKERS)
    with start(domain) as demo:
        try:
            url = read_until(demo, r'Console: +(\S+)')[1]
            secret = read_until(demo, r'Secret: +(\S+)')[1]
            read_until(demo, 'All aboard')
            assert main(['status', '--wait', '60']) == 0
            assert capsys.readouterr().out.startswith('ALL ABOARD')

            token = post('login', name='driver', secret=secret)['token']
            post('demo/steal', token, subject='Density gauge')
            read_until(demo, 'carries off Density gauge')
            post('custody/disarm', token)
            assert main(['status', '--json', '--wait', '60']) == 1
            assert json.loads(capsys.readouterr().out)['headline'] == 'Not guarded'

            drawn = markers.wait_for(lambda all_: 'ALL ABOARD' in [m.text for m in all_.markers])
            assert {m.lifetime.sec for m in drawn.markers if m.action == Marker.ADD} == {3}
            assert sum(marker.ns == 'packages' for marker in drawn.markers) == 4
            nodes = demo.children()
        finally:
            demo.send_signal(signal.SIGTERM)
    assert not any(node.is_running() for node in nodes)

    assert main(['status', '--wait', '1']) == 2
    assert 'no detector is reporting' in capsys.readouterr().err
