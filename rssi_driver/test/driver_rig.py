"""A aggregator and simulated boards, with no sockets between them and a clock that tests set."""

from pathlib import Path

from rssi_common.keys import Keys
from rssi_common.vehicle import parse_vehicle
from rssi_driver import wire
from rssi_driver.aggregator import ScanAggregator
from rssi_driver.client import BoardClient, ClientIdentity
from rssi_driver.connection import Connection
from rssi_driver.registry import make_registry
from rssi_driver.wire import Role

VEHICLE = 'version: 1\nname: test\nanchors: {a: , b: }\ntags: {tag1: , tag2: }'
KEYS = Keys({'tag1': b'1' * 32, 'tag2': b'2' * 32}, {'a': b'a' * 32, 'b': b'b' * 32})


def registry(text=VEHICLE, keys=KEYS):
    return make_registry(parse_vehicle(Path('vehicle.yaml'), text.encode()), keys)


class Rig:
    def __init__(self, text=VEHICLE):
        self.now = 100.0
        self.aggregator = ScanAggregator(registry(text))
        self.anchors = [
            ClientIdentity(Role.ANCHOR, name, key) for name, key in KEYS.anchors.items()
        ]

    def connect(self, **options):
        return Connection(self.aggregator, 'somewhere', self.now, 5.0, **options)

    def handshake(self, name='tag1', role=Role.TAG, key=None, connection=None, **identity):
        """Return both ends, and every byte that the board has sent."""
        connection = connection or self.connect()
        key = key or (KEYS.tags | KEYS.anchors)[name]
        end = BoardClient(ClientIdentity(role, name, key, **identity))
        sent = line = end.hello
        while line:
            connection.receive(line, self.now)
            line = end.receive(connection.pop_output(self.now), self.now)
            sent += line
        return connection, end, sent

    def wait(self, seconds, connection, end):
        self.now += seconds
        end.receive(connection.pop_output(self.now), self.now)

    def round(self, end, dbm=(-40, -50)):
        """Move the time on, and return the line of a round."""
        self.now += 0.2
        tokens = [anchor.token(self.now) for anchor in self.anchors]
        heard = map(wire.BEACON_READING.pack, range(2), dbm, tokens)
        return end.report(wire.ROUND, b''.join(heard), self.now)

    def outcome(self):
        """Return the scans and the (cause, subject) pairs since the last call."""
        batch = self.aggregator.pop_batch(self.now)
        return batch.scans, {(problem.cause.value, problem.subject) for problem in batch.problems}
