"""What each package declares is true, for colcon and for pip."""

import ast
import graphlib
import re
import runpy
import subprocess
import sys
from collections import defaultdict
from importlib.metadata import EntryPoint, distribution
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).parents[1]
PYTHON_PACKAGES = sorted(path.parent for path in ROOT.glob('*/setup.py'))
# The rosdep key of a library is python3-NAME, except for these.
ROSDEP_KEYS = {'ruamel': 'python3-ruamel.yaml'}

each_package = pytest.mark.parametrize('folder', PYTHON_PACKAGES, ids=lambda folder: folder.name)


def manifest(folder):
    return ElementTree.parse(folder / 'package.xml').getroot()


def dependencies(folder, *tags):
    return {each.text for tag in ('depend', *tags) for each in manifest(folder).iter(tag)}


def source_of(folder):
    return folder / manifest(folder).findtext('name')


def modules(folder):
    """The modules of a Python package. The firmware's are data to it, and run on the boards."""
    return [file for file in folder.rglob('*.py') if file.with_name('__init__.py').exists()]


def imports(files):
    names = set()
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module)
    return {name.partition('.')[0] for name in names} - sys.stdlib_module_names


def undeclared(folder, names, *tags):
    comments = ' '.join(re.findall(r'<!--(.*?)-->', (folder / 'package.xml').read_text(), re.S))
    named = set(re.findall(r'\w+', comments))
    if 'test_depend' not in tags:  # our own packages have keys, so the source must declare them
        named -= {source_of(each).name for each in PYTHON_PACKAGES}
    known = dependencies(folder, *tags) | named | {source_of(folder).name}
    return {name for name in names if not {name, ROSDEP_KEYS.get(name, f'python3-{name}')} & known}


def setup_arguments(folder, monkeypatch):
    monkeypatch.chdir(folder)
    with mock.patch('setuptools.setup') as setup:
        runpy.run_path('setup.py')
    return setup.call_args.kwargs


@each_package
def test_package_xml_declares_or_names_all_that_is_imported(folder):
    source = [*modules(source_of(folder)), *folder.glob('*.launch.py')]
    assert undeclared(folder, imports(source), 'exec_depend') == set()
    helpers = {file.stem for file in folder.rglob('*.py')} | {folder.name, 'harness'}
    tested = imports(folder.glob('test/*.py')) - helpers
    assert undeclared(folder, tested, 'exec_depend', 'test_depend') == set()


def test_colcon_can_order_the_packages():
    graph = {
        source_of(folder).name: dependencies(folder, 'exec_depend', 'test_depend')
        for folder in PYTHON_PACKAGES
    }
    graphlib.TopologicalSorter(graph).prepare()  # raises on a cycle

    def needed_by(name):
        direct = dependencies(folders[name], 'exec_depend') if name in folders else set()
        return direct.union(*map(needed_by, direct))

    folders = {source_of(folder).name: folder for folder in PYTHON_PACKAGES}
    for name in ('rssi_outputs', 'rssi_bringup'):
        assert not needed_by(name) & {'rssi_sim', 'python3-matplotlib'}


@each_package
def test_setup_py_installs_every_file(folder, monkeypatch):
    arguments = setup_arguments(folder, monkeypatch)
    installed = {
        file
        for package in arguments['packages']
        for pattern in ['*.py', *arguments.get('package_data', {}).get(package, [])]
        for file in folder.joinpath(*package.split('.')).glob(pattern)
    }
    present = {file for file in source_of(folder).rglob('*') if file.is_file()}
    assert {file for file in present - installed if file.suffix not in ('.pyc', '.pyi')} == set()
    assert all(Path(file).is_file() for _, files in arguments['data_files'] for file in files)
    if 'console_scripts' in arguments.get('entry_points', {}):  # where `ros2 run` looks
        assert f'install_scripts=$base/lib/{arguments["name"]}\n' in Path('setup.cfg').read_text()


@pytest.mark.slow
def test_colcon_and_pip_register_the_same_entry_points_and_all_load(monkeypatch):
    for_colcon = {
        EntryPoint(*line.split(' = '), group)
        for folder in PYTHON_PACKAGES
        for group, lines in setup_arguments(folder, monkeypatch).get('entry_points', {}).items()
        for line in lines
    }
    assert all(callable(each.load()) for each in for_colcon)
    plugins, for_pip = (
        {(each.group, each.name, each.value) for each in points if each.group != 'console_scripts'}
        for points in (for_colcon, distribution('rssi-guard').entry_points)
    )
    assert plugins == for_pip
    executables = {each.value for each in for_colcon if each.group == 'console_scripts'}
    nodes = {value for group, _, value in plugins if group == 'rssi_guard.nodes'}
    assert {f'{node.partition(":")[0]}:main' for node in nodes} <= executables


def test_pip_installs_every_package():
    listed = re.search(r'wheel.packages = (\[.*?\])', (ROOT / 'pyproject.toml').read_text(), re.S)
    wanted = {str(source_of(folder).relative_to(ROOT)) for folder in PYTHON_PACKAGES}
    assert set(ast.literal_eval(listed[1])) == wanted


def test_every_version_is_the_newest_in_the_changelog(monkeypatch):
    newest = re.search(r'^## (\S+)', (ROOT / 'CHANGELOG.md').read_text(), re.M)[1]
    versions = {
        re.search(r'^version = "(.*)"', (ROOT / 'pyproject.toml').read_text(), re.M)[1],
        *(manifest(path.parent).findtext('version') for path in ROOT.glob('*/package.xml')),
        *(setup_arguments(folder, monkeypatch)['version'] for folder in PYTHON_PACKAGES),
    }
    assert versions == {newest}


def test_no_class_name_is_defined_twice():
    places = defaultdict(list)
    for folder in PYTHON_PACKAGES:
        for file in source_of(folder).rglob('*.py'):
            for name in re.findall(r'^ *class _?(\w+)[:(]', file.read_text(), re.M):
                places[name].append(str(file.relative_to(ROOT)))
    assert {name: files for name, files in places.items() if len(files) > 1} == {}


def test_only_the_tests_of_benchmarks_import_benchmarks():
    tests = {*ROOT.glob('test/*.py'), *ROOT.glob('*/test/*.py')} - {*ROOT.glob('benchmarks/*/*.py')}
    pattern = re.compile(r'^ *(from|import) benchmarks\b', re.M)
    assert [file.name for file in tests if pattern.search(file.read_text())] == []


@pytest.mark.slow
def test_starting_a_vehicle_imports_no_heavy_library_and_not_the_simulator():
    code = """
import pkgutil, sys
import rssi_bringup.preflight, rssi_bringup.supervisor
from rssi_common.plugins import installed_nodes
for plugin in installed_nodes().values():
    pkgutil.resolve_name(plugin.node)
print(*sys.modules)
"""
    imported = set(subprocess.check_output([sys.executable, '-c', code], text=True).split())
    assert 'rssi_outputs.ros.siren_node' in imported
    assert not imported & {'torch', 'polars', 'matplotlib', 'rssi_sim', 'rssi_guard'}
