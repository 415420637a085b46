"""Stands in for `network` and `espnow`, with the faults that real boards are known to have."""

import binascii

import fake_chip
import world

MAX_DATA_LEN = 250
SCAN_MS = 2430
NOTICE_LOSS_MS = 6000


class _Station:
    def __init__(self):
        self.settings = {'pm': WLAN.PM_PERFORMANCE, 'reconnects': -1, 'channel': 1}
        self.joining_since = self.association = self.lost_at = None
        self.joins = 0

    def active(self, on):
        pass

    def config(self, **settings):
        if self.joining_since is not None:
            raise OSError('Wifi Internal State Error')
        self.settings.update(settings)

    def connect(self, ssid, password):
        if self.joining_since is not None:
            raise OSError('Wifi Internal Error')
        world.events.append(['join', ssid, password])
        self.joining_since = world.now()
        self.settings['channel'] = None  # wherever the search ends

    def disconnect(self):
        self.joining_since = self.association = self.lost_at = None

    def isconnected(self):
        return self.association is not None

    def scan(self):
        if self.joining_since is not None or world.state['scan_fails']:
            return []
        fake_chip.sleep_ms(SCAN_MS)
        seen = world.state['access_points']
        return [(binascii.unhexlify(ssid), bytes(6), 6, dbm, 3, False) for ssid, dbm in seen]

    def passes_traffic(self):
        return self.association == world.state['association']

    def is_on_channel(self):
        return self.joining_since is None and self.settings['channel'] == world.state['channel']

    def advance(self):
        state = world.state
        if self.joining_since is not None and world.now() - self.joining_since >= state['join_ms']:
            if state['in_reach']:
                self.joining_since, self.association = None, state['association']
                self.settings['channel'] = state['channel']
                self.joins += 1
            elif not self.settings['reconnects']:
                self.joining_since = None
                self.settings['channel'] = access_point.settings.get('channel')
        if self.isconnected() and not self.passes_traffic() and state['notices_loss']:
            self.lost_at = self.lost_at or world.now()
            if world.now() - self.lost_at >= NOTICE_LOSS_MS:
                self.disconnect()


class _AccessPoint:
    def __init__(self):
        self.settings = {}

    def active(self, on):
        pass

    def config(self, **settings):
        self.settings.update(settings)
        world.events.append(['access_point', {k: v for k, v in settings.items() if k != 'key'}])


class WLAN:
    IF_STA, IF_AP = 0, 1
    PM_NONE, PM_PERFORMANCE = 0, 1
    SEC_WPA2 = 3

    def __new__(cls, interface):
        return access_point if interface == WLAN.IF_AP else station


class _Now:
    def __init__(self):
        self.peers_table = {}
        self._peers = []
        self._queue = []
        self._capacity = 526
        self._active = False
        self._wedged = 0

    def config(self, rxbuf):
        assert not self._active, 'the size counts only before it starts'
        self._capacity = rxbuf

    def active(self, on):
        self._active, self._wedged = on, world.state['wedged']
        self._queue.clear()

    def add_peer(self, address):
        self._peers.append(address)

    def send(self, address, message, wait):
        assert address in self._peers
        if station.is_on_channel():
            world.events.append(['beacon', binascii.hexlify(message).decode()])

    def recvinto(self, into, timeout_ms=300_000):
        assert timeout_ms == 0
        if not self._queue:
            return 0
        sender, message, into[2], into[3] = self._queue.pop(0)
        if len(message) > len(into[1]):
            self._queue.clear()
            raise ValueError('ESPNow.recv(): buffer error')
        into[1][: len(message)] = message
        self.peers_table[sender] = None
        return len(message)

    def advance(self):
        awake = station.settings['pm'] == WLAN.PM_NONE
        if not awake:
            world.events.append(['asleep'])
        hears = self._active and awake and self._wedged == world.state['wedged']
        if hears and station.is_on_channel():
            for sender, message, dbm in world.state['frames']:
                if len(self._queue) < self._capacity // 36:
                    arrival = world.now() & 0xFFFFFFFF
                    self._queue.append((sender, binascii.unhexlify(message), dbm, arrival))


def ESPNow():  # noqa: N802
    return _now


station, access_point, _now = _Station(), _AccessPoint(), _Now()
world.after_sleep += [station.advance, _now.advance]
