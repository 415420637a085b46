"""`init` and `provision`, with the real esptool, mpremote and MicroPython on a pseudo-terminal."""

import json
import shlex
from contextlib import ExitStack, closing

import pytest
from serial.tools.list_ports_common import ListPortInfo

from firmware.test.bench import Bench
from firmware.test.board_process import SOURCE, BoardProcess
from firmware.test.usb_board import UsbBoard, micropython_image
from rssi_bringup.processes import wanted_nodes
from rssi_common.errors import UserError
from rssi_common.keys import load_keys, load_wifi_password
from rssi_common.vehicle import editing, load_vehicle
from rssi_guard.cli import main
from rssi_guard.provisioning import board as board_module
from rssi_guard.provisioning import ports
from rssi_sim import DEMO_MODEL, DEMO_MODELS
from rssi_sim.fleet import Fleet
from rssi_sim.rig import free_port

pytestmark = pytest.mark.slow


@pytest.fixture
def vehicle(tmp_path, capsys):
    assert main(['init', str(tmp_path / 'truck 7'), '--anchors', '2']) == 0
    path = tmp_path / 'truck 7' / 'vehicle.yaml'
    assert shlex.split(capsys.readouterr().out.splitlines()[-1]) == [
        *('rssi-guard', 'provision', str(path), '--anchor', 'ap1')
    ]
    return path


@pytest.fixture
def plug(tmp_path):
    """Return a function that plugs in a board whose files are in a folder of that name."""
    with ExitStack() as cleanup:
        yield lambda name, **options: cleanup.enter_context(
            closing(UsbBoard(tmp_path / name, **options))
        )


@pytest.fixture
def image(tmp_path):
    path = tmp_path / 'ESP32 GENERIC.bin'
    path.write_bytes(micropython_image())
    return path


def provision(vehicle, *arguments):
    return main(['provision', str(vehicle), *map(str, arguments)])


def test_a_board_goes_from_its_box_to_reporting_and_is_replaced_and_revoked(
    vehicle, plug, image, capsys, monkeypatch
):
    monkeypatch.setattr(board_module, 'PROMPT_TIMEOUT_S', 2)
    folder, keys_path = vehicle.parents[1], vehicle.parent / 'keys'
    anchor, first = plug('anchor', blank=True), plug('first')
    assert provision(vehicle, '--anchor', 'ap1', '--port', anchor.port, '--image', image) == 0
    assert anchor.flash[0x1000:].rstrip(b'\xff') == image.read_bytes()
    assert shlex.split(capsys.readouterr().out.splitlines()[-1])[-3:] == [
        'ap2',
        '--image',
        str(image),
    ]
    assert provision(vehicle, '--tag', '007', '--mode', 'duty', '--port', first.port) == 0
    listed, old_key = load_vehicle(vehicle), load_keys(keys_path).tags['007']
    assert listed.tags['007'].mode == 'duty'
    assert listed.network.firmware.startswith('1-micropython-1.')
    assert '# of this computer' in vehicle.read_text()
    for module in SOURCE.glob('*.py'):
        assert (folder / 'first' / module.name).read_bytes() == module.read_bytes()

    assert provision(vehicle, '--tag', '007', '--port', 'unused') == 2
    assert provision(vehicle, '--tag', 'other', '--port', first.port, '--image', image) == 2
    assert (folder / 'first' / 'settings.json').exists()  # it was not erased
    assert provision(vehicle, '--tag', '007', '--replace', '--port', plug('second').port) == 0
    assert provision(vehicle, '--tag', '007', '--seal', '41') == 0
    assert load_vehicle(vehicle).tags['007'].seal == 41
    keys = load_keys(keys_path)

    # Move the vehicle to loopback, and run what was put on the boards.
    port = free_port()
    with editing(vehicle) as document:
        document['network']['address'], document['driver'] = '127.0.0.1', {'port': port}
    with closing(Bench(vehicle)) as bench:
        del bench.dbm['ap2']
        for name in ('first', 'second'):
            settings = json.loads((folder / name / 'settings.json').read_text())
            assert (settings['address'], settings['port']) == ('10.42.0.1', 5730)
            settings |= {'address': '127.0.0.1', 'port': port}
            bench.boards.append(BoardProcess(folder / name, settings))
        bench.until_live()
        assert bench.causes() == {('authentication_failed', '007')}  # the replaced one

    assert provision(vehicle, '--tag', '007', '--revoke') == 0
    assert load_keys(keys_path).tags == {}
    shown = ''.join(capsys.readouterr()) + vehicle.read_text()
    assert 'has a key already' in shown
    assert 'the board on that port is 007' in shown
    for key in (old_key, keys.tags['007'], keys.anchors['ap1']):
        assert key.hex() not in shown
    assert load_wifi_password(keys_path) not in shown
    assert all(path.stat().st_mode & 0o077 == 0 for path in (keys_path, *keys_path.iterdir()))


@pytest.mark.parametrize(
    ('arguments', 'words'),
    [
        (['--tag', 'tag1'], 'no such port'),
        (['--tag', '../x'], 'at most 32 letters'),
        (['--anchor', 'ap11'], 'Did you mean "ap1"?'),
        (['--anchor', 'ap1', '--mode', 'scan'], 'are for tags'),
        (['--tag', 'tag1', '--image', 'none.bin'], 'none.bin: No such file'),
        (['--tag', 'tag1', '--revoke'], 'no tag "tag1" has a key'),
        (['--tag', 'tag1', '--seal', '3'], 'is not under tags'),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(vehicle, capsys, arguments, words):
    before = vehicle.read_bytes()
    assert provision(vehicle, *arguments, '--port', str(vehicle.parent / 'no such port')) == 2
    assert words in capsys.readouterr().err.splitlines()[-1]
    assert vehicle.read_bytes() == before
    assert not (vehicle.parent / 'keys' / 'boards.json').exists()


@pytest.mark.parametrize(
    ('options', 'words'),
    [
        ({'blank': True}, 'no MicroPython answers. --image'),
        ({'fault': 'raise RuntimeError("Wifi Unknown Error")'}, 'RuntimeError: Wifi Unknown Error'),
        ({'fault': 'import machine; machine.reset()\n'}, 'restarts again and again'),
    ],
    ids=['blank', 'crash', 'boot loop'],
)
def test_a_board_that_does_not_run_gets_no_key(vehicle, plug, capsys, monkeypatch, options, words):
    if 'blank' in options:
        monkeypatch.setattr(board_module, 'PROMPT_TIMEOUT_S', 0.5)
    before = vehicle.read_bytes()
    assert provision(vehicle, '--tag', 'tag1', '--port', plug('bad', **options).port) == 2
    assert words in capsys.readouterr().err.splitlines()[-1]
    assert vehicle.read_bytes() == before
    assert not (vehicle.parent / 'keys' / 'boards.json').exists()


@pytest.mark.parametrize(
    ('content', 'words'),
    [
        (b'', 'not a MicroPython image'),
        (b'\x7fELF MicroPython v1.29.0', 'not a MicroPython image'),
        (micropython_image(chip_id=9), 'another chip'),
        (micropython_image().replace(b'\xaa\x50', b'..'), 'no boot loader'),
        (micropython_image() + bytes(2**22), 'larger than'),
        (micropython_image('1.28.0'), '1.28.0 is too old'),
    ],
    ids=['empty', 'elf', 'ESP32-S3', 'app-bin', 'large', 'old'],
)
def test_a_wrong_image_is_refused_before_a_port_is_opened(vehicle, image, capsys, content, words):
    image.write_bytes(content)
    assert provision(vehicle, '--tag', 'tag1', '--port', 'unused', '--image', image) == 2
    assert words in capsys.readouterr().err


def test_an_old_micropython_is_allowed_where_the_survey_used_it(vehicle, image, capsys):
    image.write_bytes(micropython_image('1.25.0'))
    with editing(vehicle) as document:
        document['network']['firmware'] = '1-micropython-1.25.0'
    provision(vehicle, '--tag', 'tag1', '--port', 'unused', '--image', image)
    assert 'could not open port' in capsys.readouterr().err


def test_channel_13_still_opens_but_takes_no_board(vehicle, capsys):
    with editing(vehicle) as document:
        document['network']['channel'] = 13
    assert 'driver' in wanted_nodes(load_vehicle(vehicle))
    assert provision(vehicle, '--anchor', 'ap1', '--port', 'unused') == 2
    assert 'cannot use channel 13' in capsys.readouterr().err


@pytest.mark.parametrize(
    ('devices', 'words'),
    [
        ([], 'no USB serial port'),
        (['/dev/none0', '/dev/none1'], 'several USB serial ports: /dev/none0'),
        (['/dev/none-relay'], 'already uses it'),
        (['/dev/none0'], 'could not open port /dev/none0'),
    ],
)
def test_a_port_is_never_guessed(vehicle, capsys, monkeypatch, devices, words):
    found = [ListPortInfo(device) for device in ['/dev/not-usb', *devices]]
    for port in found[1:]:
        port.vid = 0x10C4
    monkeypatch.setattr(ports, 'comports', lambda: found)
    with editing(vehicle) as document:
        document['siren'] = {'serial': '/dev/none-relay'}
    assert provision(vehicle, '--anchor', 'ap1') == 2
    assert words in capsys.readouterr().err


def test_only_the_outside_anchors_of_a_new_vehicle_join_its_access_point(tmp_path):
    assert main(['init', str(tmp_path)]) == 0
    anchors = load_vehicle(tmp_path / 'vehicle.yaml').anchors
    assert [name for name in anchors if anchors[name].heartbeat] == list(anchors)[6:]


def test_init_never_overwrites(vehicle, capsys):
    before = vehicle.read_bytes()
    assert main(['init', str(vehicle), '--simulated']) == 2
    assert 'exists' in capsys.readouterr().err
    assert vehicle.read_bytes() == before


@pytest.mark.parametrize(
    ('options', 'anchors'), [([], 10), (['--anchors', '9'], 9), (['--model', str(DEMO_MODEL)], 9)]
)
def test_a_simulated_vehicle_is_complete(tmp_path, options, anchors):
    path, name = tmp_path / 'deep' / 'truck.yaml', 'No: "7" # Ünïcode'
    assert main(['init', str(path), '--simulated', '--name', name, *options]) == 0
    vehicle = load_vehicle(path)
    assert (vehicle.name, len(vehicle.packages), len(Fleet(path).anchors)) == (name, 1, anchors)
    assert vehicle.model_path.read_bytes() == DEMO_MODELS[anchors].read_bytes()
    assert 'detector' in wanted_nodes(vehicle)


def test_simulated_and_real_boards_never_mix(vehicle, tmp_path, capsys):
    with pytest.raises(UserError, match='init --simulated'):
        Fleet(vehicle)
    assert main(['init', str(tmp_path / 'trial'), '--simulated']) == 0
    assert provision(tmp_path / 'trial' / 'vehicle.yaml', '--tag', 'new', '--port', 'unused') == 2
    assert 'takes no real boards' in capsys.readouterr().err
