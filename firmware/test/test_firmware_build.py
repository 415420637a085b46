"""The firmware compiles, speaks the protocol's test vectors, and keeps its memory flat."""

import json
import subprocess

import pytest

from firmware.test.board_process import HEAP, HERE, SOURCE, program, variables

pytestmark = pytest.mark.slow
VECTORS = HERE.parents[1] / 'docs' / 'protocol-vectors.json'


def output_of(script, *arguments, folder):
    command = [program('micropython'), '-X', HEAP, HERE / 'fakes' / script, *arguments]
    done = subprocess.run(command, env=variables(), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_module_compiles_for_the_esp32(tmp_path):
    for module in SOURCE.glob('*.py'):
        compiled = tmp_path / f'{module.stem}.mpy'
        command = [program('mpy-cross'), '-march=xtensawin', '-o', compiled, module]
        subprocess.run(command, check=True)
    assert (tmp_path / 'main.mpy').exists()


def test_it_passes_the_test_vectors(tmp_path):
    vectors = json.loads(VECTORS.read_text())
    made = json.loads(output_of('run_vectors.py', VECTORS, folder=tmp_path))
    lines = vectors['lines']
    assert made['lines'] == {name: lines[name] for name in ('hello', 'proof', 'round', 'backlog')}
    assert made['frames'] == [beacon['frame'] for beacon in vectors['beacons_of_ap1']]
    assert made['ids'] == ''.join(anchor['id'] for anchor in vectors['anchors'])
    assert made['seal'] == vectors['tag']['seal']
    assert made['refused'] == 5 + len(lines['challenge'])


def test_a_million_beacons_leave_free_memory_flat(tmp_path):
    rows = [row.split() for row in output_of('soak.py', folder=tmp_path).splitlines()]
    beacons, sessions, free = ([int(cell) for cell in column] for column in zip(*rows, strict=True))
    assert beacons[-1] >= 1_000_000
    assert sessions[-1] > 10
    assert min(free[-4:]) > min(free[:4]) - 256  # it is lower while a session is open
    assert min(free) > 16_000
