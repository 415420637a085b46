"""`init` and `provision`, with the real mpremote and MicroPython's prompt on a pseudo-terminal."""

import json
import os
import shlex
import subprocess
from contextlib import ExitStack, closing

import pytest

from firmware.test.bench import Bench, plug_in
from firmware.test.board_process import SOURCE, BoardProcess, program, variables
from rssi_bringup.processes import wanted_nodes
from rssi_common.errors import UserError
from rssi_common.keys import load_keys, load_wifi_password
from rssi_common.vehicle import editing, load_vehicle
from rssi_guard.cli import main
from rssi_sim import DEMO_MODEL
from rssi_sim.fleet import Fleet
from rssi_sim.rig import free_port

pytestmark = pytest.mark.slow

# A new board: the fakes are there to be imported, and a reset ends it.
NEW_BOARD = 'import hardware, fake_chip, world; fake_chip.sleep_ms = int; world.reset = int'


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
    """Return a function that plugs in a board whose flash is a folder, and returns its port."""
    with ExitStack() as cleanup:

        def plug(name):
            (tmp_path / name).mkdir(exist_ok=True)
            port = tmp_path / f'{name}.port'
            ends = plug_in(port)
            for end in ends:
                cleanup.callback(os.close, end)
            command = [program('micropython'), '-i', '-c', NEW_BOARD]
            board = subprocess.Popen(
                command, cwd=tmp_path / name, env=variables(''), stdin=ends[0], stdout=ends[0]
            )
            cleanup.enter_context(board)
            cleanup.callback(board.kill)
            shown = b''
            while b'>>>' not in shown:
                shown += os.read(ends[1], 1000)
            return str(port)

        yield plug


def provision(vehicle, *arguments):
    return main(['provision', str(vehicle), *arguments])


def test_a_board_goes_from_its_box_to_reporting_and_is_replaced_and_revoked(vehicle, plug, capsys):
    folder, keys_path = vehicle.parents[1], vehicle.parent / 'keys'
    assert provision(vehicle, '--anchor', 'ap1', '--port', plug('anchor')) == 0
    assert provision(vehicle, '--tag', '007', '--mode', 'duty', '--port', plug('first')) == 0
    listed, old_key = load_vehicle(vehicle), load_keys(keys_path).tags['007']
    assert listed.tags['007'].mode == 'duty'
    assert listed.network.firmware.startswith('1-micropython-1.')
    assert '# of this computer' in vehicle.read_text()
    for module in SOURCE.glob('*.py'):
        assert (folder / 'first' / module.name).read_bytes() == module.read_bytes()

    assert provision(vehicle, '--tag', '007', '--port', 'unused') == 2
    assert provision(vehicle, '--tag', 'other', '--port', plug('first')) == 2
    assert provision(vehicle, '--tag', '007', '--replace', '--port', plug('second')) == 0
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


def test_init_never_overwrites(vehicle, capsys):
    before = vehicle.read_bytes()
    assert main(['init', str(vehicle), '--simulated']) == 2
    assert 'exists' in capsys.readouterr().err
    assert vehicle.read_bytes() == before


@pytest.mark.parametrize('options', [[], ['--model', str(DEMO_MODEL)]])
def test_a_simulated_vehicle_is_complete(tmp_path, options):
    path, name = tmp_path / 'deep' / 'truck.yaml', 'No: "7" # Ünïcode'
    assert main(['init', str(path), '--simulated', '--name', name, *options]) == 0
    vehicle = load_vehicle(path)
    assert (vehicle.name, len(vehicle.packages), len(Fleet(path).anchors)) == (name, 1, 9)
    assert vehicle.model_path.read_bytes() == DEMO_MODEL.read_bytes()
    assert 'detector' in wanted_nodes(vehicle)


def test_simulated_and_real_boards_never_mix(vehicle, tmp_path, capsys):
    with pytest.raises(UserError, match='init --simulated'):
        Fleet(vehicle)
    assert main(['init', str(tmp_path / 'trial'), '--simulated']) == 0
    assert provision(tmp_path / 'trial' / 'vehicle.yaml', '--tag', 'new', '--port', 'unused') == 2
    assert 'takes no real boards' in capsys.readouterr().err
