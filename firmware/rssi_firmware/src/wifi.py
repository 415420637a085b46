"""The station interface. Joining hops channels and loses beacons, so we decide when it happens."""

import network

if False:  # for mypy
    from settings import Settings

JOIN_MS = 8000


class Wifi:
    """The station. `backoff_ms` are the pauses before a join: first, then after each failure."""

    def __init__(self, settings: Settings, retries: int, backoff_ms: tuple[int, ...]) -> None:
        self.joining = False
        self.station = network.WLAN(network.WLAN.IF_STA)
        self._settings = settings
        self._retries = retries
        self._backoff_ms = backoff_ms
        self._failures = 0
        self._joined = False
        self._due = 0
        self._awake = True
        self.station.active(True)
        self._stop_joining()

    def is_joined(self, now: int) -> bool:
        """Return whether we are on the vehicle's network, and work towards it if not."""
        if self.joining:
            if self.station.isconnected():
                self.joining, self._joined, self._failures = False, True, 0
                self._configure()
            elif now >= self._due:
                self._failures = min(self._failures + 1, len(self._backoff_ms) - 1)
                self.leave(now)
        elif self._joined:
            if not self.station.isconnected():
                self.leave(now)
        elif now >= self._due:
            self._join(now)
        return self._joined

    def leave(self, now: int) -> None:
        """Give up the network, even if it reads as connected, and join it again later."""
        self.joining = self._joined = False
        self._due = now + self._backoff_ms[self._failures]
        self._stop_joining()

    def set_awake(self, awake: bool) -> None:
        """Turn power saving off or on. A radio that saves power hears no beacons."""
        if awake != self._awake:
            self._awake = awake
            if not self.joining:
                self._configure()

    def _join(self, now: int) -> None:
        self.joining, self._due = True, now + JOIN_MS
        try:
            self.station.config(reconnects=self._retries)
            self.station.connect(self._settings['ssid'], self._settings['password'])
        except OSError:  # the attempt before has not yet ended
            self.leave(now)

    def _stop_joining(self) -> None:
        try:
            self.station.disconnect()
            self.station.config(channel=self._settings['channel'])
        except OSError:  # still busy; the next attempt ends here again
            return
        self._configure()

    def _configure(self) -> None:
        saving = network.WLAN.PM_NONE if self._awake else network.WLAN.PM_PERFORMANCE
        self.station.config(reconnects=0, pm=saving)
