"""Counters on a pseudo-terminal, which is unplugged, garbled, saturated and stuck."""

import os
import select
import tty

import pytest

from rssi_common.causes import Level
from rssi_sensors.dose.counter import SerialCounter
from rssi_sensors.dose.monitor import DoseMonitor
from rssi_sensors.dose.settings import DoseSettings

FRAMES = {
    'gq-rfc1201': lambda count: (count | 0x8000).to_bytes(2, 'big'),  # with a reserved bit set
    'gq-rfc1801': lambda count: count.to_bytes(4, 'big'),
    'mightyohm': lambda count: b'CPS, %d, CPM, 1180, uSv/hr, 6.72, FAST\r\n' % count,
}


class Bench:
    """The counter's end of a pseudo-terminal, and the cores at the other end."""

    def __init__(self, kind, link):
        self.kind, self.link, self.now = kind, link, 0.0
        settings = DoseSettings(counter=kind, serial=str(link))
        self.counter, self.monitor = SerialCounter(settings), DoseMonitor(settings, 0.0)
        self.counts = []
        self.plug()

    def plug(self):
        self.device, self.port = os.openpty()
        tty.setraw(self.port)
        self.link.symlink_to(os.ttyname(self.port))
        self.wait(4)

    def unplug(self):
        self.link.unlink()
        os.close(self.device)
        os.close(self.port)

    def wait(self, seconds):
        self.now += seconds
        for count in self.counter.read(self.now):
            self.counts.append(count)
            self.monitor.count(count, self.now, self.now)

    def write(self, *pieces):
        for piece in pieces:
            os.write(self.device, piece)
            assert select.select([self.port], [], [], 10)[0]
            self.wait(0.1)
        self.wait(0.9)

    def send(self, *counts):
        for count in counts:
            self.write(FRAMES[self.kind](count))

    def fault(self):
        findings = self.monitor.report(self.now, self.now, self.counter.problem).findings
        return ''.join(each.detail for each in findings if each.level is Level.FAULT)


@pytest.fixture(params=FRAMES)
def bench(request, tmp_path):
    bench = Bench(request.param, tmp_path / 'counter')
    yield bench
    bench.counter.close()
    bench.unplug()


def test_counts_arrive_whole_or_in_pieces(bench):
    if bench.kind != 'mightyohm':
        assert os.read(bench.device, 13) == b'<HEARTBEAT1>>'
    bench.send(28, 0, 0x0D0A, 0x1113)  # line ends and flow control are data too
    frame = FRAMES[bench.kind](300)
    bench.write(frame[:1], frame[1:])
    assert bench.counts == [28, 0, 0x0D0A, 0x1113, 300]
    assert not bench.fault()


def test_unplugging_is_a_fault_until_it_is_back(bench):
    bench.send(20)
    bench.unplug()
    bench.wait(1)
    bench.wait(8)
    assert str(bench.link) in bench.fault()
    bench.plug()
    bench.send(21)
    assert bench.counts == [20, 21]
    assert not bench.fault()


def test_garbage_gives_no_count_and_is_a_fault(bench):
    for _ in range(5):
        bench.write(b'\xff\x00CPS, 9, CP\n')
        bench.send(9999)  # garbage that happens to look right
    assert bench.counts == []
    assert 'check counter and baud' in bench.fault()
    bench.send(20, 21)
    assert bench.counts == [20, 21]
    assert not bench.fault()


@pytest.mark.parametrize(
    ('counts', 'fault'),
    [([8000, 8010, 7990], 'saturated'), ([20] * 12, 'stuck at 20'), ([0] * 102, 'stuck at 0')],
)
def test_a_reading_that_cannot_be_trusted_is_a_fault(bench, counts, fault):
    bench.send(*counts[:-1])
    assert not bench.fault()
    bench.send(counts[-1])
    assert fault in bench.fault()
    bench.send(19)
    assert not bench.fault()
