"""Fixtures for tests that start real nodes."""

import pytest

from rssi_common import dds
from rssi_guard.client import Client


@pytest.fixture
def domain():
    """A ROS domain that this test has to itself."""
    with dds.spare_domain() as number:
        yield number


@pytest.fixture
def client(domain):
    with Client(domain=domain) as connected:
        yield connected
