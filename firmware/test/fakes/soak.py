"""A million beacons through a tag, printing the free memory as they pass.

The driver is played by the few lines below, since going through pipes would take many minutes.
"""

import binascii
import gc
import struct
import sys

import fake_radio
import hardware  # noqa: F401
import wire
import world

STEPS = 126_000  # of 100 ms
ANCHORS = 9
KEY = bytes(32)
IDS = [bytes((1, 2, 3, slot)) for slot in range(ANCHORS)]
FRAMES = [wire.BEACON_START + anchor + bytes(16) for anchor in IDS]


class EspNow:
    """`espnow`, with two beacons of each anchor in every round."""

    MAX_DATA_LEN = 250
    peers_table = ()
    waiting = 0

    def ESPNow(self):  # noqa: N802
        return self

    def config(self, rxbuf):
        pass

    def active(self, on):
        pass

    def recvinto(self, into, timeout_ms):
        if not self.waiting:
            return 0
        self.waiting -= 1
        into[1][:22] = FRAMES[self.waiting % ANCHORS]
        into[2], into[3] = -50, world.state['ticks']
        return 22


class Driver:
    """`socket`, with a driver at its other end that is away for two minutes in every twenty."""

    beacons = sessions = 0

    def getaddrinfo(self, host, port):
        return [[None]]

    def socket(self):
        self.down, self.unread, self.challenged, self.uptime = None, b'', 0, bytes(8)
        return self

    def setblocking(self, *_):
        pass

    setsockopt = connect = close = setblocking

    def write(self, line):
        if world.now() // STEPS % 10 == 5:
            raise OSError(104)
        data = binascii.a2b_base64(line[2:])[4:-16]
        if line[1:2] == b'H':
            self.down = wire.MacChannel(
                wire.HmacKey(wire.HmacKey(KEY).mac(b'down', bytes(16), data))
            )
            self.unread = self.down.sign(b'N', bytes(16))
            self.unread += self.down.sign(b'A', bytes((0, ANCHORS, 0)) + b''.join(IDS))
            self.sessions += 1
        elif line[1:2] == b'R':
            self.uptime = data[4:12]
            self.beacons += (len(data) - 15) // 18
        return len(line)

    def read(self, size):
        if world.now() - self.challenged >= 1000:
            self.challenged = world.now()
            self.unread += self.down.sign(b'C', b'next' + self.uptime + struct.pack('>I', 7))
        data, self.unread = self.unread, b''
        return data or None


def soak():
    radio = sys.modules['espnow'] = EspNow()
    driver = sys.modules['socket'] = Driver()
    world.state.update(ticks=(1 << 30) - 5_000_000, join_ms=0, in_reach=True, association=0)
    world.state.update(channel=6, seal_open=False, battery_mv=3900, disconnect_ms=100)
    world.state.update(radio_refuses=False, notice_loss_ms=6000)
    gc.threshold(8192)  # as main.py does
    from tag import TagFirmware

    names = ('name', 'ssid', 'password', 'address', 'port')
    settings = dict.fromkeys(names, 'x')
    settings.update(key='00' * 32, channel=6, power_dbm=8, battery=True, wired=False)
    tag = TagFirmware(settings)
    for _ in range(10):
        for _ in range(STEPS // 10):
            world.state['ticks'] += 100
            radio.waiting = ANCHORS
            fake_radio.station.advance()
            tag.step()
        gc.collect()
        print(driver.beacons, driver.sessions, gc.mem_free())


soak()
