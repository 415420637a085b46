"""A tag: measures the anchors and reports them. The driver tells it how, and which they are."""

import wire
from backlog import Backlog
from identity import Identity
from link import Link
from listener import Listener
from ports import SerialPort, TcpPort
from scanner import Scanner
from sensors import Battery, Seal
from session import record
from summary import Summary
from uptime import Uptime
from wifi import Wifi

if False:  # for mypy
    from session import Session
    from settings import Settings

KEEP_EVERY_MS = 1000
RESEND_EVERY_MS = 40


class Tag:
    def __init__(self, settings: Settings) -> None:
        self._uptime = Uptime()
        self._backlog = Backlog()
        self._identity = Identity(wire.TAG, settings)
        self._battery = Battery(settings['battery'])
        self._seal = Seal()
        # Out of reach, it listens for 2 s between attempts to join, for the backlog.
        self._wifi = Wifi(settings, retries=-1, rests_ms=(0, 2000))
        port = SerialPort() if settings['wired'] else TcpPort(self._wifi, settings)
        self._link = Link(self._identity, port)
        self._session: Session | None = None
        self._setup: tuple[int, bytes] | None = None
        self._meter: Listener | Scanner | None = None
        self._measuring = False
        self._challenge: bytes | None = None  # the one that was held when the round began
        self._kept_second: int | None = None
        self._resend_due: int | None = None  # not before the session's first live round

    def step(self) -> None:
        """Do what is due. Only a Wi-Fi scan makes it wait."""
        now = self._uptime.now()
        self._link.poll(now)
        self._follow_session()
        self._seal.poll()
        if self._meter:
            self._measure(self._meter, now)
        if self._resend_due and now >= self._resend_due and self._link.is_idle:
            self._resend(now)

    def _follow_session(self) -> None:
        session = self._link.session
        if session is not self._session:
            self._session, self._challenge, self._resend_due = session, None, None
            if session:
                self._set_up(session.mode, session.ids)
                self._backlog.rewind()
        if session:
            self._seal.fit(session.seal_number)
            self._backlog.confirm(session.confirmed_ms)

    def _set_up(self, mode: int, ids: bytes) -> None:
        if (mode, ids) == self._setup:
            return
        self._setup, self._measuring = (mode, ids), False
        self._backlog.clear(len(ids) // 4)
        self._summary = Summary(len(ids) // 4)
        if self._meter:
            self._meter.close()
        if mode == wire.SCAN_MODE:
            self._meter = Scanner(self._wifi, self._summary, ids)
        else:
            duty = mode == wire.DUTY_MODE
            self._meter = Listener(self._wifi, self._summary, ids, self._uptime, duty)

    def _measure(self, meter: Listener | Scanner, now: int) -> None:
        if not self._measuring:
            if not meter.is_due(now, self._link):
                return
            self._measuring = True
            self._challenge = self._session.challenge if self._session else None
            meter.begin(now)
        if meter.measure(now):
            self._measuring = False
            self._report(meter.KIND, meter.readings)

    def _report(self, kind: bytes, readings: bytes | None) -> None:
        self._seal.poll()
        now, battery_mv = self._uptime.now(), self._battery.millivolts()
        flags = (readings is not None) * wire.MEASURED | self._seal.broken * wire.SEAL_BROKEN
        if self._challenge:
            live = record(now, battery_mv, flags, readings or b'')
            self._link.send(kind, self._challenge, live, now)
            self._resend_due = self._resend_due or now + RESEND_EVERY_MS
        if now // KEEP_EVERY_MS != self._kept_second:
            self._kept_second, means = now // KEEP_EVERY_MS, self._summary.take()
            if flags:
                self._backlog.add(record(now, battery_mv, flags | wire.BACKLOG, means))
                self._identity.dropped = self._backlog.dropped

    def _resend(self, now: int) -> None:
        kept = self._backlog.take(self._uptime.now())
        if kept and self._link.session:
            self._resend_due = now + RESEND_EVERY_MS
            self._link.send(b'S', self._link.session.challenge, kept, now)
