"""The loopback profiles, and middlewares whose sockets do not tell all."""

from pathlib import Path

from rssi_common.ros import dds


def test_the_profiles_differ_only_in_the_element_that_version_3_renamed():
    old, new = (Path(dds.__file__).with_name(f'loopback_fastdds{n}.xml').read_text() for n in '23')
    assert old != new == old.replace('heartbeatPeriod', 'heartbeat_period')


def test_a_middleware_with_a_router_is_exposed_unless_sros2_is_enforced(monkeypatch):
    monkeypatch.setattr(dds, '_middleware', lambda: 'rmw_zenoh_cpp')
    monkeypatch.setenv('ROS_SECURITY_ENABLE', 'true')
    monkeypatch.setenv('ROS_SECURITY_STRATEGY', 'Permissive')
    assert 'rmw_zenoh_cpp' in dds.exposure()
    monkeypatch.setenv('ROS_SECURITY_STRATEGY', 'Enforce')
    assert dds.exposure() == ''


def test_long_names_that_begin_alike_are_claimed_apart():
    with dds.claim('x' * 200 + 'a'), dds.claim('x' * 200 + 'b'):
        assert dds.claim('x' * 200 + 'a') is None
