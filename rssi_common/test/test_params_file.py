"""We read a parameter file as rclpy does."""

from contextlib import ExitStack
from dataclasses import dataclass

import pytest
import rclpy

from rssi_common import logs
from rssi_common.errors import UserError
from rssi_common.ros import dds
from rssi_common.ros.parameters import declare_settings
from rssi_common.ros.params_file import overridden, params_file_arguments, read_params_file
from rssi_common.settings import NodeSettings, setting


@dataclass(frozen=True)
class HornSettings(NodeSettings):
    NODE = 'siren'

    port: str = setting('none', '')
    command: tuple[str, ...] = setting(('horn',), '')


def section(pattern, values):
    return f'{pattern}: {{ros__parameters: {{{values}}}}}\n'


@pytest.fixture(scope='module')
def as_ros_reads():
    dds.confine()
    context = rclpy.Context()

    def read(arguments):
        node = rclpy.create_node(
            'siren', namespace='/fleet/van', context=context, cli_args=['--ros-args', *arguments]
        )
        try:
            return declare_settings(node, HornSettings())
        finally:
            node.destroy_node()

    with dds.spare_domain() as domain:
        context.init(list(logs.NO_LOG_FILE), domain_id=domain, initialize_logging=False)
        yield read
        context.shutdown()


@pytest.mark.parametrize(
    ('text', 'port'),
    [
        (section('/**', 'port: a'), 'a'),
        (section('/**/siren', 'port: a'), 'a'),
        (section('/fleet/*/siren', 'port: a'), 'a'),
        (section('/*/siren', 'port: a'), 'none'),
        (section('siren', 'port: a'), 'none'),
        (section('/fleet/van/uplink', 'port: a'), 'none'),
        ('/fleet:\n  van:\n    ' + section('siren', 'port: a'), 'a'),
        (section('/**', 'port: a') + section('/fleet/van/siren', 'port: b'), 'b'),
        (section('/fleet/van/siren', 'port: b') + section('/**', 'port: a'), 'a'),
        # as `ros2 param dump` writes it
        (section('/fleet/van/siren', "command: [], port: '', qos: {depth: 1}"), ''),
    ],
)
def test_the_same_settings_as_the_node_gets(tmp_path, as_ros_reads, text, port):
    (path := tmp_path / 'params.yaml').write_text(text)
    ours = overridden(HornSettings(), read_params_file(path, '/fleet/van')['siren'])
    assert ours == as_ros_reads(['--params-file', str(path)])
    assert ours.port == port


def test_what_the_launch_file_fixes_wins_and_a_later_edit_is_not_met(tmp_path, as_ros_reads):
    path = tmp_path / 'params.yaml'
    path.write_text(section('/**', 'port: a') + section('/**/siren', 'port: b, command: [bell]'))
    with ExitStack() as held:
        arguments = params_file_arguments(path, {'port': 'fixed'}, held)
        path.write_text('{')
        assert as_ros_reads(arguments) == HornSettings(port='fixed', command=('bell',))


@pytest.mark.parametrize(
    ('text', 'cause'),
    [
        ('siren: {', 'line 1'),
        ('siren: {port: a}', 'ros__parameters'),
        (section('siren', 'command: [sleep, 5]'), 'same type'),
        (section('siren', 'watchdog_s: -1'), 'line 1.*watchdog_s must be from 0'),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    (path := tmp_path / 'params.yaml').write_text(text)
    with pytest.raises(UserError, match=f'params.yaml.*{cause}'):
        overridden(HornSettings(), read_params_file(path, '/')['siren'])
