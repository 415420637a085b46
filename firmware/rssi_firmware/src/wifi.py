"""The station interface. Joining hops channels and loses beacons, so we decide when it happens."""

import network

if False:  # for mypy
    from settings import Settings

MAX_REFUSAL_MS = 30_000

# The radio refuses calls while it is busy, also just after `disconnect`. MicroPython raises
# OSError for the codes that it knows, and RuntimeError for the others.
_RADIO_ERRORS = OSError, RuntimeError


class Wifi:
    """The station. `poll` repeats each call that the radio refuses.

    `schedule` has two pairs of (pause, time allowed) in ms: for the first attempt to join after a
    loss, and for each later attempt. `retries` is -1 to search for all of that time, or 0 for once.
    """

    def __init__(
        self, settings: Settings, retries: int, schedule: tuple[tuple[int, int], ...]
    ) -> None:
        self.joining = self.joined = False
        self.joins = 0
        self.station = network.WLAN(network.WLAN.IF_STA)
        self._settings = settings
        self._retries = retries
        self._schedule = schedule
        self._failed = False
        self._due = 0  # when to start the next attempt, or to end this one
        self._awake = True
        self._on_channel = self._power_set = False
        self.station.active(True)
        self._configure()

    @property
    def is_listening(self) -> bool:
        """Whether the radio is on the anchors' channel, with the power mode that was asked for."""
        return self._on_channel and self._power_set

    def joins_within(self, ms: int, now: int) -> bool:
        """Return whether an attempt to join is running, or starts in this time."""
        return (
            'ssid' in self._settings and not self.joined and (self.joining or now + ms >= self._due)
        )

    def poll(self, now: int) -> None:
        """Work towards the vehicle's network, if this board uses it."""
        if self.joining:
            if self.station.isconnected():
                self.joining = self._failed = False
                self.joined = self._on_channel = True
                self.joins += 1
            elif now >= self._due:
                self._failed = True
                self.leave(now)
        elif self.joined:
            if not self.station.isconnected():
                self.leave(now)
        elif self.joins_within(0, now):
            self._join(now)
        self._configure()

    def leave(self, now: int) -> None:
        """Give up the network, even if it reads as connected, and join it again later."""
        self.joining = self.joined = self._on_channel = False
        self._due = now + self._schedule[self._failed][0]
        self._configure()

    def set_awake(self, awake: bool) -> None:
        """Turn power saving off or on. A radio that saves power hears no beacons."""
        if awake != self._awake:
            self._awake, self._power_set = awake, False
            self._configure()

    def _join(self, now: int) -> None:
        self._power_set = False  # so that `_configure` also sets `reconnects` back
        try:
            self.station.config(reconnects=self._retries)
            self.station.connect(self._settings['ssid'], self._settings['password'])
        except _RADIO_ERRORS:
            if now - self._due > MAX_REFUSAL_MS:
                raise  # only a restart is left to try
            return
        self.joining, self._on_channel = True, False
        self._due = now + self._schedule[self._failed][1]

    def _configure(self) -> None:
        if self.joining:
            return
        try:
            if not self._on_channel:
                self.station.disconnect()
                self.station.config(channel=self._settings['channel'])
                self._on_channel = True
            if not self._power_set:
                saving = network.WLAN.PM_NONE if self._awake else network.WLAN.PM_PERFORMANCE
                self.station.config(reconnects=0, pm=saving)
                self._power_set = True
        except _RADIO_ERRORS:
            pass
