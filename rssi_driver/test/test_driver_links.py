"""The server's limits, on real loopback sockets and a clock that the test sets."""

import socket
from contextlib import ExitStack, closing, suppress

import pytest
from driver_rig import KEYS, Rig

from rssi_common.errors import UserError
from rssi_common.ros.health import ERROR, OK, WARN
from rssi_driver.board_end import BoardEnd, Identity
from rssi_driver.links import CREDIT_PER_S, MAX_CREDIT, Links
from rssi_driver.ros.diagnostics import board_status, links_status
from rssi_driver.settings import DriverSettings
from rssi_driver.wire import Role


class Server(Rig):
    def __init__(self, cleanup):
        super().__init__()
        self.settings = DriverSettings(port=0)
        self.links = cleanup.enter_context(
            closing(Links(self.hub, self.settings, lambda: self.now))
        )
        self._cleanup = cleanup

    def call(self):
        return self._cleanup.enter_context(socket.create_connection(self.links.address, 30))

    def tag(self, name='tag1'):
        """Return the socket and the end of a tag, and the passes that its handshake took."""
        stream, end = self.call(), BoardEnd(Identity(Role.TAG, name, KEYS.tags[name]))
        stream.sendall(end.hello)
        stream.setblocking(False)
        for passes in range(1, 100):
            self.links.poll(0.01)
            with suppress(BlockingIOError):
                stream.sendall(end.receive(stream.recv(1000), self.now))
            if end.is_ready:
                return stream, end, passes
        raise TimeoutError

    def status(self, name='tag1'):
        return board_status(self.hub.boards[Role.TAG, name], self.now)


@pytest.fixture
def server():
    with ExitStack() as cleanup:
        yield Server(cleanup)


@pytest.mark.parametrize(
    'talk', [b'', b'$', b'x' * 20_000, b'x\n' * 10_000], ids=['idle', 'slow', 'endless', 'garbage']
)
def test_a_thousand_strangers_hold_up_no_tag_and_are_sent_away(server, talk):
    stream, end, _ = server.tag()
    for number in range(1000):
        server.call().sendall(talk)
        if number % 20 == 0:
            server.now += 0.001
            server.links.poll(0)
    stream.sendall(server.round(end))
    server.links.poll(1)
    assert [scan.tag for scan in server.outcome()[0]] == ['tag1']
    assert server.links.count <= 1 + server.settings.max_strangers
    assert server.tag('tag2')[2] <= 20  # passes, of a few milliseconds each
    server.now += 5.1
    server.links.poll(0)
    counts = links_status(server.hub, server.links, server.now).values
    assert (counts['open'], counts['links_idle'] + counts['links_crowded_out']) == (2, 1000)


def test_a_flood_from_a_valid_tag_is_held_back_and_reported(server):
    flooder, flood, _ = server.tag()
    stream, end, _ = server.tag('tag2')
    started_s = server.now
    flooder.setblocking(True)
    flooder.sendall(b''.join(flood.report(b'R', b'', server.now) for _ in range(1500)))
    for _ in range(10):
        stream.sendall(server.round(end))
        for _ in range(5):
            server.links.poll(0.002)
    scans, problems = server.outcome()
    assert sum(scan.tag == 'tag2' for scan in scans) == 10
    assert len(scans) < MAX_CREDIT + CREDIT_PER_S * (server.now - started_s) + 320  # and one read
    assert problems == {('bad_data', 'tag1')}


def test_diagnostics_follow_a_tag(server):
    assert (server.status().level, server.status().message) == (ERROR, 'has never reported')
    assert links_status(server.hub, server.links, server.now).level == OK
    stream, end, _ = server.tag()
    stream.sendall(server.round(end))
    server.links.poll(1)
    assert server.status().level == board_status(server.hub.anchors[0], server.now).level == OK
    stream.sendall(b'noise\n')
    server.links.poll(1)
    assert (server.status().level, server.status().values['bad_data']) == (WARN, 1)
    server.now += 11
    assert (server.status().level, server.status().message) == (ERROR, 'silent')
    assert board_status(server.hub.anchors[0], server.now).level == ERROR


def test_a_port_in_use_gets_one_clear_message(server):
    port = server.links.address[1]
    with pytest.raises(UserError, match=f'127.0.0.1:{port}: Address already'):
        Links(server.hub, DriverSettings(port=port), lambda: 0)
