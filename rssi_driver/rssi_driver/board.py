"""What the driver knows of one board. It outlasts the board's connections."""

import hmac
import math
from collections import Counter
from dataclasses import dataclass, field

from rssi_common.boards import Network
from rssi_common.causes import Cause
from rssi_driver import wire
from rssi_driver.clock import BoardClock
from rssi_driver.roster import Enrolment

_REMEMBERED_STAMPS = 128
_SAME_BOOT_S = 10.0  # the most by which a slow handshake can misdate a boot
_OVERLAP_S = 2.0


@dataclass(eq=False)
class Board:
    """A tag or an anchor. Times are on the driver's clock, and NaN for never."""

    name: str
    enrolment: Enrolment
    session: object = None  # the one connection that may speak for it
    clock: BoardClock | None = None
    boot_seen: int = -1  # in this run; `clock` may come from the run before
    firmware: str = ''
    mismatch: str = ''  # how its firmware or radio settings differ from the vehicle file
    reported_s: float = math.nan  # its newest fresh report
    heard_s: float = math.nan  # a tag's newest usable round, or an anchor's newest beacon
    battery_v: float = math.nan
    seal_broken: bool = False
    backlog_dropped: int = 0
    problems: Counter[Cause] = field(default_factory=Counter)
    newest_problem: tuple[float, str] = (math.nan, '')

    # Of a tag
    received_ms: int = 0  # the uptime of its newest round
    backlog_ms: int = 0  # and of its newest round from the backlog
    round_s: float = -math.inf
    newest_stamps: dict[int, bytes] = field(default_factory=dict)  # by slot

    # Of an anchor. Every tag passes on the same beacons, so each is verified only once.
    _sent_s: dict[bytes, float] = field(default_factory=dict)

    def describe(self, firmware: bytes, channel: int, power_dbm: int, network: Network) -> None:
        """Take what the board says it runs, and compare that with the vehicle file."""
        self.firmware = ''.join(chr(byte) for byte in firmware[:64] if 32 <= byte < 127)
        pairs = {
            'firmware': (self.firmware, network.firmware or self.firmware),
            'channel': (channel, network.channel),
            'power_dbm': (power_dbm, power_dbm if self.enrolment.tag else network.power_dbm),
        }
        self.mismatch = '; '.join(
            f'{self.name} has {what} {actual}, but the vehicle file says {expected}'
            for what, (actual, expected) in pairs.items()
            if actual != expected
        )

    def has_twin(self, boot: int, uptime_s: float, now: float) -> bool:
        """Return whether the board that says this cannot be the one that we have been hearing."""
        clock, started_s = self.clock, now - uptime_s
        if clock is None or boot < clock.boot:
            return clock is not None
        margin_s = _SAME_BOOT_S + clock.slack_s(now)
        if not self.enrolment.tag:  # replayed beacons may have made its clock seem slow
            return boot == clock.boot and started_s > clock.started_s + margin_s
        if boot == clock.boot:
            return abs(started_s - clock.started_s) > margin_s
        return clock.started_s + clock.uptime_s > started_s + _OVERLAP_S  # both ran at once

    def date(self, boot: int, uptime_s: float, now: float) -> float:
        """Return when the board had this uptime. A moment of an earlier boot is long ago."""
        if self.clock is None or boot > self.clock.boot:
            self.clock = BoardClock(boot, uptime_s, now)
            self.received_ms = self.backlog_ms = 0
        return self.clock.date(uptime_s, now) if boot == self.clock.boot else -math.inf

    def beacon_time(self, stamp: bytes, now: float) -> float:
        """Return when this anchor sent a beacon; long ago if it never did."""
        if (sent_s := self._sent_s.get(stamp)) is not None:
            return sent_s
        boot, ticks, _ = wire.STAMP.unpack(stamp)
        key = self.enrolment.key
        if not key or not hmac.compare_digest(stamp, wire.stamp(key, boot, ticks)):
            return -math.inf
        if len(self._sent_s) == _REMEMBERED_STAMPS:
            del self._sent_s[next(iter(self._sent_s))]
        sent_s = self._sent_s[stamp] = self.date(boot, ticks * wire.TICK_S, now)
        return sent_s
