"""The server's limits, on real loopback sockets and a clock that the test sets."""

import socket
from contextlib import ExitStack, closing, suppress

import pytest
from driver_rig import KEYS, Rig

from rssi_common.errors import UserError
from rssi_common.ros.health import ERROR, OK, WARN
from rssi_driver.client import BoardClient, ClientIdentity
from rssi_driver.ros.diagnostics import board_status, links_status
from rssi_driver.server import CREDIT_PER_S, MAX_CREDIT, LinkServer
from rssi_driver.settings import DriverSettings
from rssi_driver.wire import Role


class ServerRig(Rig):
    def __init__(self, cleanup):
        super().__init__()
        self.settings = DriverSettings(port=0)
        self.server = cleanup.enter_context(
            closing(LinkServer(self.aggregator, self.settings, lambda: self.now))
        )
        self._cleanup = cleanup

    def call(self):
        return self._cleanup.enter_context(socket.create_connection(self.server.address, 30))

    def tag(self, name='tag1'):
        """Return the socket and the end of a tag, and the passes that its handshake took."""
        stream, end = self.call(), BoardClient(ClientIdentity(Role.TAG, name, KEYS.tags[name]))
        stream.sendall(end.hello)
        stream.setblocking(False)
        for passes in range(1, 100):
            self.server.poll(0.01)
            with suppress(BlockingIOError):
                stream.sendall(end.receive(stream.recv(1000), self.now))
            if end.is_ready:
                return stream, end, passes
        raise TimeoutError

    def status(self, name='tag1'):
        return board_status(self.aggregator.boards[Role.TAG, name], self.now)


@pytest.fixture
def rig():
    with ExitStack() as cleanup:
        yield ServerRig(cleanup)


@pytest.mark.parametrize(
    'talk', [b'', b'$', b'x' * 20_000, b'x\n' * 10_000], ids=['idle', 'slow', 'endless', 'garbage']
)
def test_a_thousand_unauthenticated_links_hold_up_no_tag_and_are_closed(rig, talk):
    stream, end, _ = rig.tag()
    for number in range(1000):
        rig.call().sendall(talk)
        if number % 20 == 0:
            rig.now += 0.001
            rig.server.poll(0)
    stream.sendall(rig.round(end))
    rig.server.poll(1)
    assert [scan.tag for scan in rig.outcome()[0]] == ['tag1']
    assert rig.server.count <= 1 + rig.settings.max_strangers
    assert rig.tag('tag2')[2] <= 20  # passes, of a few milliseconds each
    rig.now += 5.1
    rig.server.poll(0)
    counts = links_status(rig.aggregator, rig.server, rig.now).values
    assert (counts['open'], counts['links_idle'] + counts['links_crowded_out']) == (2, 1000)


def test_a_flood_from_a_valid_tag_is_held_back_and_reported(rig):
    flooder, flood, _ = rig.tag()
    stream, end, _ = rig.tag('tag2')
    started_s = rig.now
    flooder.setblocking(True)
    flooder.sendall(b''.join(flood.report(b'R', b'', rig.now) for _ in range(1500)))
    for _ in range(10):
        stream.sendall(rig.round(end))
        for _ in range(5):
            rig.server.poll(0.002)
    scans, problems = rig.outcome()
    assert sum(scan.tag == 'tag2' for scan in scans) == 10
    assert len(scans) < MAX_CREDIT + CREDIT_PER_S * (rig.now - started_s) + 320  # and one read
    assert problems == {('bad_data', 'tag1')}


def test_diagnostics_follow_a_tag(rig):
    assert (rig.status().level, rig.status().message) == (ERROR, 'has never reported')
    assert links_status(rig.aggregator, rig.server, rig.now).level == OK
    stream, end, _ = rig.tag()
    stream.sendall(rig.round(end))
    rig.server.poll(1)
    assert rig.status().level == board_status(rig.aggregator.anchors[0], rig.now).level == OK
    stream.sendall(b'noise\n')
    rig.server.poll(1)
    assert (rig.status().level, rig.status().values['bad_data']) == (WARN, 1)
    rig.now += 11
    assert (rig.status().level, rig.status().message) == (ERROR, 'silent')
    assert board_status(rig.aggregator.anchors[0], rig.now).level == ERROR


def test_a_port_in_use_gets_one_clear_message(rig):
    port = rig.server.address[1]
    with pytest.raises(UserError, match=f'127.0.0.1:{port}: Address already'):
        LinkServer(rig.aggregator, DriverSettings(port=port), lambda: 0)
