"""Commands that edit a vehicle's files at the same moment lose none of each other's work."""

from concurrent.futures import ThreadPoolExecutor

from rssi_common.keys import load_keys
from rssi_common.operators import Operators
from rssi_common.vehicle import load_vehicle
from rssi_guard.cli import build_parser, main
from rssi_sim.rig import write_vehicle


def at_once(jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result() for future in [pool.submit(*job) for job in jobs]]


def test_manifest_seals_and_revocations_all_stand(tmp_path):
    path = str(write_vehicle(tmp_path, ['ap1'], 4, 'unused', packages={}))
    tags = list(load_vehicle(path).tags)
    commands = [['manifest', path, '--add', f'on {tag}', tag] for tag in tags]
    commands += [['provision', path, '--tag', tag, '--seal', '7'] for tag in tags]
    commands += [['provision', path, '--tag', tag, '--revoke'] for tag in tags[1:]]
    # Parsed first, because `ast.parse` is not safe in the threads of Python 3.11.
    parsed = [build_parser(command[0]).parse_args(command) for command in commands]
    assert not any(at_once([(args.run, args) for args in parsed]))
    vehicle = load_vehicle(path)
    assert sorted(vehicle.packages) == [f'on {tag}' for tag in tags]
    assert [tag.seal for tag in vehicle.tags.values()] == [7] * 4
    assert list(load_keys(vehicle.keys_path).tags) == tags[:1]


def test_operators_are_added_and_removed_at_once(tmp_path):
    operators = Operators(tmp_path / 'keys')
    operators.add('gone', 'open sesame')
    at_once([(operators.remove, 'gone'), *((operators.add, n, 'open sesame') for n in 'abcde')])
    assert sorted(operators.names()) == list('abcde')


def test_only_one_of_two_new_vehicles_gets_a_folder(tmp_path):
    codes = at_once([(main, ['init', str(tmp_path), '--name', name]) for name in 'ab'])
    assert sorted(codes) == [0, 2]
    assert load_vehicle(tmp_path / 'vehicle.yaml').name == 'ab'[codes.index(0)]
