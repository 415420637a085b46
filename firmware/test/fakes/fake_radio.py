"""Stands in for `network` and `espnow`, with the faults that real boards are known to have."""

import binascii

import world

MAX_DATA_LEN = 250
SCAN_MS = 2430
SEARCH_MS = 2100  # over all channels, for an access point that is not there
SEND_TIMEOUT_MS = 2000


def _check_channel(settings):
    if not 1 <= settings.get('channel', 1) <= 11:  # the default country's
        raise RuntimeError('Wifi Unknown Error 0x0102')


class _Station:
    def __init__(self):
        self.settings = {'pm': WLAN.PM_PERFORMANCE, 'reconnects': -1, 'channel': 1}
        self.joining_since = self.found_at = self.association = self.lost_at = None
        self.busy_until = self.connected_until = 0
        self.joins = 0

    def active(self, on):
        pass

    def config(self, **settings):
        if self._is_busy() and 'channel' in settings:
            raise RuntimeError('Wifi Unknown Error 0xffffffff')
        if self._is_busy():
            raise OSError('Wifi Internal State Error')
        if world.state['radio_refuses']:
            raise RuntimeError('Wifi Unknown Error 0xffffffff')
        _check_channel(settings)
        self.settings.update(settings)

    def connect(self, ssid, password):
        if self._is_busy():
            raise OSError('Wifi Internal Error')
        world.events.append(['join', ssid, password])
        self.joining_since = world.now()
        self.found_at = world.now() if world.state['in_reach'] else None
        self.settings['channel'] = None  # wherever the search ends

    def disconnect(self):
        """It takes effect a little later, in another task."""
        if self.joining_since is not None or self.association is not None:
            self.busy_until = world.now() + world.state['disconnect_ms']
        if self.association is not None:
            self.connected_until = self.busy_until
        self.joining_since = self.association = self.lost_at = None

    def isconnected(self):
        return self.association is not None or world.now() < self.connected_until

    def scan(self):
        if self._is_busy() or world.state['scan_fails']:
            return []
        world.wait(SCAN_MS)
        seen = world.state['access_points']
        return [(binascii.unhexlify(ssid), bytes(6), 6, dbm, 3, False) for ssid, dbm in seen]

    def passes_traffic(self):
        return world.state['in_reach'] and self.association == world.state['association']

    def is_on_channel(self):
        return self.joining_since is None and self.settings['channel'] == world.state['channel']

    def advance(self):
        if self.joining_since is not None:
            self._search()
        if self.association is None or self.passes_traffic():
            self.lost_at = None
        elif world.state['notice_loss_ms'] is not None:
            self.lost_at = self.lost_at or world.now()
            if world.now() - self.lost_at >= world.state['notice_loss_ms']:
                self.association = None

    def _is_busy(self):
        return self.joining_since is not None or world.now() < self.busy_until

    def _search(self):
        """A join takes its whole time after the access point is back."""
        state, retries = world.state, self.settings['reconnects']
        if not state['in_reach']:
            self.found_at = None
        elif self.found_at is None and retries:
            self.found_at = world.now()
        if self.found_at is not None and world.now() - self.found_at >= state['join_ms']:
            self.joining_since, self.association = None, state['association']
            self.settings['channel'] = state['channel']
            self.joins += 1
        elif (
            self.found_at is None and not retries and world.now() - self.joining_since >= SEARCH_MS
        ):
            self.joining_since = None
            self.settings['channel'] = access_point.settings.get('channel')


class _AccessPoint:
    def __init__(self):
        self.settings = {}

    def active(self, on):
        pass

    def config(self, **settings):
        _check_channel(settings)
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
        self._wedged = self._send_stuck = 0
        self._corrupt = False

    def config(self, rxbuf):
        assert not self._active, 'the size counts only before it starts'
        self._capacity = rxbuf

    def active(self, on):
        if on != self._active:
            self._wedged, self._send_stuck = world.state['wedged'], world.state['send_stuck']
            self._active, self._corrupt = on, False
            self._buffer = bytearray(self._capacity) if on else None  # on MicroPython's heap
            self._queue.clear()
            self._peers.clear()

    def add_peer(self, address):
        self._peers.append(address)

    def send(self, address, message, wait):
        assert address in self._peers
        if self._send_stuck != world.state['send_stuck'] or world.state['radio_refuses']:
            world.wait(SEND_TIMEOUT_MS)
            raise OSError(-12391, 'ESP_ERR_ESPNOW_NO_MEM')
        if station.is_on_channel():
            world.events.append(['beacon', binascii.hexlify(message).decode()])

    def recvinto(self, into, timeout_ms=300_000):
        assert timeout_ms == 0
        if not self._active:
            raise OSError(-12389, 'ESP_ERR_ESPNOW_NOT_INIT')
        if not self._queue:
            return 0
        sender, message, into[2], into[3] = self._queue.pop(0)
        if self._corrupt or len(message) > len(into[1]):
            self._corrupt = True  # up to MicroPython 1.28, the queue stays out of step
            raise ValueError('ESPNow.recv(): buffer error')
        into[1][: len(message)] = message
        self.peers_table[sender] = None
        return len(message)

    def advance(self):
        # The makers disagree on what turns the receiver off, so each gets its worse case here.
        awake = station.settings['pm'] == WLAN.PM_NONE
        if not awake and not self._active and station.passes_traffic():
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
