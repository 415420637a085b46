"""A tag: measures the anchors and reports them. The driver tells it how, and which they are."""

import wire
from backlog import Backlog
from beacon_sampler import BeaconSampler
from identity import BoardIdentity
from link import DriverLink
from scan_sampler import ScanSampler
from sensors import BatteryGauge, SealLoop
from session import record
from summary import MeanRssi
from transports import SerialTransport, TcpTransport
from uptime import Uptime
from wifi import Wifi

if False:  # for mypy
    from session import BoardSession
    from settings import Settings

BACKLOG_EVERY_MS = 1000
RESEND_EVERY_MS = 40

# The first search lasts until after the silence alarm, so that no join that could prevent the alarm
# is cut off. After that, the tag listens for 2 s between searches, for the backlog.
_JOIN_SCHEDULE = (200, 14_000), (2000, 8000)


class TagFirmware:
    """The program of a tag."""

    def __init__(self, settings: Settings) -> None:
        self.uptime = Uptime()
        self._backlog = Backlog()
        self._identity = BoardIdentity(wire.TAG, settings)
        self._battery = BatteryGauge(settings['battery'])
        self._seal = SealLoop()
        self._wifi = Wifi(settings, retries=-1, schedule=_JOIN_SCHEDULE)
        self._wired = settings['wired']
        transport = SerialTransport() if self._wired else TcpTransport(self._wifi, settings)
        self._link = DriverLink(self._identity, transport)
        self._session: BoardSession | None = None
        self._setup: tuple[int, bytes] | None = None
        self._sampler: BeaconSampler | ScanSampler | None = None
        self._measuring = False
        self._challenge: bytes | None = None  # the one that was held when the round began
        self._backlog_second: int | None = None
        self._resend_due: int | None = None  # not before the session's first live round

    @property
    def reports_on_console(self) -> bool:
        return self._wired and self._link.session is not None

    def step(self) -> None:
        """Do what is due. Only a Wi-Fi scan makes it wait."""
        now = self.uptime.now()
        self._wifi.poll(now)
        self._link.poll(now)
        self._update_session()
        self._seal.poll()
        if self._sampler:
            self._measure(self._sampler, now)
        if self._resend_due and now >= self._resend_due and self._link.is_idle:
            self._resend(now)

    def _update_session(self) -> None:
        session = self._link.session
        if session is not self._session:
            self._session, self._challenge, self._resend_due = session, None, None
            if session:
                self._set_up(session.mode, session.ids)
                self._backlog.rewind()
        if session:
            self._seal.set_number(session.seal_number)
            self._backlog.confirm(session.confirmed_ms)

    def _set_up(self, mode: int, ids: bytes) -> None:
        self._measuring = False  # a round without a challenge cannot be sent, so begin a new one
        if self._sampler and (mode, ids) == self._setup:
            self._sampler.restart()
            return
        self._setup = mode, ids
        self._backlog.clear(len(ids) // 4)
        self._means = MeanRssi(len(ids) // 4)
        if self._sampler:
            self._sampler.close()
        if mode == wire.SCAN_MODE:
            self._sampler = ScanSampler(self._wifi, self._means, ids)
        else:
            duty = mode == wire.DUTY_MODE
            self._sampler = BeaconSampler(self._wifi, self._means, ids, self.uptime, duty)

    def _measure(self, sampler: BeaconSampler | ScanSampler, now: int) -> None:
        if not self._measuring:
            if not sampler.is_due(now, self._link):
                return
            self._measuring = True
            self._challenge = self._session.challenge if self._session else None
            sampler.begin(now)
        if sampler.measure(now):
            self._measuring = False
            self._report(sampler.KIND, sampler.readings)

    def _report(self, kind: bytes, readings: bytes | None) -> None:
        self._seal.poll()
        now, battery_mv = self.uptime.now(), self._battery.millivolts()
        flags = (readings is not None) * wire.MEASURED | self._seal.broken * wire.SEAL_BROKEN
        if self._challenge:
            live = record(now, battery_mv, flags, readings or b'')
            self._link.send(kind, self._challenge, live, now)
            self._resend_due = self._resend_due or now + RESEND_EVERY_MS
        if now // BACKLOG_EVERY_MS != self._backlog_second:
            self._backlog_second, means = now // BACKLOG_EVERY_MS, self._means.pop()
            if flags:
                self._backlog.add(record(now, battery_mv, flags | wire.BACKLOG, means))
                self._identity.dropped = self._backlog.dropped

    def _resend(self, now: int) -> None:
        stored = self._backlog.next_to_send(self.uptime.now())
        if stored and self._link.session:
            self._resend_due = now + RESEND_EVERY_MS
            self._link.send(b'S', self._link.session.challenge, stored, now)
