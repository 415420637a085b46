"""`rssi-guard doctor` on set-ups that are right, and wrong in one way each."""

import errno
import shutil
import socket
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from rssi_common.operators import Operators
from rssi_common.storage import write_atomic
from rssi_common.vehicle import editing, load_vehicle
from rssi_console.survey.data import SurveyStretch
from rssi_console.survey.store import SurveyStore
from rssi_console.web.certificate import self_signed_certificate
from rssi_console.web.settings import ConsoleSettings
from rssi_guard.cli import main
from rssi_guard.doctor import access_point, computer, connections
from rssi_guard.doctor.finding import CheckStatus
from rssi_sim import DEMO_MODEL
from rssi_sim.rig import write_vehicle
from rssi_sim.truck import anchor_names


@pytest.fixture
def path(tmp_path):
    written = write_vehicle(tmp_path, anchor_names(9), 2, DEMO_MODEL)
    Operators(tmp_path / 'keys').add('driver', 'open sesame')
    return written


@pytest.fixture
def problems(path, capsys, monkeypatch):
    """Run the verb without its slow check of ROS, and return each problem with its advice."""
    monkeypatch.setattr(computer, 'check_ros', list)

    def run():
        code = main(['doctor', str(path)])
        lines = capsys.readouterr().out.splitlines()
        found = [line + lines[n + 1] for n, line in enumerate(lines) if line.startswith('PROBLEM')]
        assert code == bool(found)
        return found

    return run


@pytest.mark.slow
def test_a_correct_set_up_passes(path, capsys):
    assert main(['doctor', str(path)]) == 0
    said = capsys.readouterr().out
    assert 'delivers' in said
    assert 'nobody would hear an alarm' in said


@pytest.mark.parametrize(
    ('edit', 'cause', 'advice'),
    [
        (lambda file: file['anchors'].pop('ap9'), 'lacks: ap9', 'survey'),
        (lambda file: file.update(model='none.npz'), 'none.npz is missing', 'survey'),
        (lambda file: file.update(model='vehicle.yaml'), 'vehicle.yaml', 'Correct this'),
        (lambda file: file['tags'].update(new={}), 'no key for new', 'provision'),
        (lambda file: file['tags']['tag1'].update(serial='/nowhere'), '/nowhere', 'Plug it in'),
        (lambda file: file.update(data='vehicle.yaml/data'), 'cannot write', 'Set `data`'),
        (lambda file: file.update(siren={'command': ['no-such-horn']}), 'horn', 'siren.command'),
        (lambda file: file['console'].update(certificate='x.pem'), 'x.pem', 'console.certificate'),
    ],
)
def test_each_fault_is_one_problem_with_advice(path, problems, edit, cause, advice):
    with editing(path) as file:
        edit(file)
    (found,) = problems()
    assert cause in found
    assert advice in found


def test_the_sirens_program_is_found_beside_the_vehicle_file(path, problems):
    (path.parent / 'horn.sh').touch(0o755)
    with editing(path) as file:
        file['siren'] = {'command': ['./horn.sh']}
    assert not problems()


def test_the_console_s_certificate_is_shown_or_its_damage_named(path, problems, capsys):
    vehicle = load_vehicle(path)
    certificate = self_signed_certificate(vehicle, ConsoleSettings())
    write_atomic(path.parent / 'own.pem', certificate.pem, private=True)
    with editing(path) as file:
        file['console'].update(certificate='own.pem')
    assert main(['doctor', str(path)]) == 0
    assert certificate.fingerprint in capsys.readouterr().out
    (path.parent / 'own.pem').write_bytes(certificate.pem[:200])
    assert 'holds no certificate' in problems()[0]


def test_readable_keys_and_no_operator(path, problems):
    (path.parent / 'keys/boards.json').chmod(0o644)
    (path.parent / 'keys/operators.json').unlink()
    keys, operators = problems()
    assert 'chmod 600' in keys
    assert 'rssi-guard operator' in operators


def test_a_port_that_another_program_holds(path, problems):
    with socket.create_server(('127.0.0.1', 0)) as other:
        with editing(path) as file:
            file['driver']['port'] = other.getsockname()[1]
        assert 'change driver.port' in problems()[0]


def test_an_address_that_the_computer_lacks(path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EADDRNOTAVAIL, 'Cannot assign requested address')

    monkeypatch.setattr(socket.socket, 'bind', refuse)
    assert 'access point' in next(connections.check_ports(load_vehicle(path), '')).advice


@pytest.mark.parametrize(('free', 'status'), [(1e6, 'PROBLEM'), (1e9, 'warning'), (1e11, 'ok')])
def test_the_disk_is_compared_with_the_budget(path, monkeypatch, free, status):
    monkeypatch.setattr(shutil, 'disk_usage', lambda _: SimpleNamespace(free=free))
    assert next(computer.check_disk(load_vehicle(path))).status is CheckStatus(status)


def test_a_clock_that_was_never_set(monkeypatch):
    monkeypatch.setattr(computer, 'time', SimpleNamespace(time=lambda: 60.0))
    assert next(computer.check_clock()).status is CheckStatus.PROBLEM


def test_a_bad_domain(monkeypatch, capsys):
    monkeypatch.setenv('ROS_DOMAIN_ID', 'truck')
    assert main(['doctor']) == 1
    assert 'ROS_DOMAIN_ID is "truck"' in capsys.readouterr().out


@pytest.mark.parametrize(
    ('driver', 'network', 'tags', 'words'),
    [
        ('brcmfmac', {}, 1, "11 clients: 10 boards and a phone. A Raspberry Pi's"),
        ('iwlwifi', {'address': '10.42.0.1'}, 41, 'shared mode stops at 50'),
        ('iwlwifi', {'channel': 13}, 1, 'cannot use channel 13'),
        ('iwlwifi', {}, 41, ''),
    ],
)
def test_the_access_point_must_hold_the_boards(tmp_path, monkeypatch, driver, network, tags, words):
    (tmp_path / 'lo' / 'device').mkdir(parents=True)
    (tmp_path / driver).mkdir()
    (tmp_path / 'lo' / 'device' / 'driver').symlink_to(tmp_path / driver)
    monkeypatch.setattr(access_point, 'INTERFACES', tmp_path)
    vehicle = load_vehicle(write_vehicle(tmp_path, anchor_names(9), tags, 'x', network=network))
    said = [finding.text for finding in access_point.check_access_point(vehicle) if finding.advice]
    assert [words in text for text in said] == [True] * bool(words)


def test_a_box_that_has_changed_since_the_survey_is_a_problem(path, problems):
    with closing(SurveyStore(replace(load_vehicle(path), packages={}))) as store:
        store.add(SurveyStretch('left-shut', 'installer', [], skipped=True))
        shutil.copy(DEMO_MODEL, store.folder / 'model.npz')
        store.save_forecast('A forecast.')
    assert not problems()
    with editing(path) as file:
        file['box'] = {'length_m': 6}
    (found,) = problems()
    assert 'box.length_m was 3 and is 6' in found
    assert 'Survey again' in found
