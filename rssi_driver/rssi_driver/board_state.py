"""The driver's state of one board, which lasts longer than a connection."""

import hmac
import math
from collections import Counter
from dataclasses import dataclass, field

from rssi_common.boards import Network
from rssi_common.causes import Cause
from rssi_driver import wire
from rssi_driver.clock import BoardClock
from rssi_driver.registry import BoardConfig

_CACHED_TOKENS = 128
_SAME_BOOT_S = 10.0  # the most by which a slow handshake can misdate a boot
_OVERLAP_S = 2.0


@dataclass(eq=False)
class BoardState:
    """A tag or an anchor. Times are on the driver's clock, and NaN for never."""

    name: str
    config: BoardConfig
    session: object = None  # its only valid session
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

    # For the self-test
    requests: list[wire.Request] = field(default_factory=list)  # not yet sent
    free_bytes: tuple[int, int] | None = None  # as in wire.MEMORY_BODY

    # Of a tag
    received_ms: int = 0  # the uptime of its newest round
    backlog_ms: int = 0  # and of its newest round from the backlog
    round_s: float = -math.inf
    newest_tokens: dict[int, bytes] = field(default_factory=dict)  # by slot

    # Of an anchor. Every tag passes on the same beacons, so each is verified only once.
    _sent_s: dict[bytes, float] = field(default_factory=dict)

    def check_firmware(
        self, firmware: bytes, channel: int, power_dbm: int, network: Network
    ) -> None:
        """Store the board's firmware and radio settings, and compare with the vehicle file."""
        self.firmware = ''.join(chr(byte) for byte in firmware[:64] if 32 <= byte < 127)
        pairs = {
            'firmware': (self.firmware, network.firmware or self.firmware),
            'channel': (channel, network.channel),
            'power_dbm': (power_dbm, power_dbm if self.config.tag else network.power_dbm),
        }
        self.mismatch = '; '.join(
            f'{self.name} has {what} {actual}, but the vehicle file says {expected}'
            for what, (actual, expected) in pairs.items()
            if actual != expected
        )

    def is_duplicate(self, boot: int, uptime_s: float, now: float) -> bool:
        """Return whether this boot count and uptime show a second board with the same key."""
        clock, started_s = self.clock, now - uptime_s
        if clock is None or boot < clock.boot:
            return clock is not None
        margin_s = _SAME_BOOT_S + clock.max_drift_s(now)
        if not self.config.tag:  # replayed beacons may have made its clock seem slow
            return boot == clock.boot and started_s > clock.started_s + margin_s
        if boot == clock.boot:
            return abs(started_s - clock.started_s) > margin_s
        return clock.started_s + clock.uptime_s > started_s + _OVERLAP_S  # both ran at once

    def to_driver_time(self, boot: int, uptime_s: float, now: float) -> float:
        """Return when the board had this uptime. An earlier boot gives minus infinity."""
        if self.clock is None or boot > self.clock.boot:
            self.clock = BoardClock(boot, uptime_s, now)
            self.received_ms = self.backlog_ms = 0
        return self.clock.to_driver_time(uptime_s, now) if boot == self.clock.boot else -math.inf

    def beacon_time(self, token: bytes, now: float) -> float:
        """Return when this anchor sent a beacon; minus infinity if it is forged."""
        if (sent_s := self._sent_s.get(token)) is not None:
            return sent_s
        boot, ticks, _ = wire.TOKEN.unpack(token)
        key = self.config.key
        if not key or not hmac.compare_digest(token, wire.beacon_token(key, boot, ticks)):
            return -math.inf
        if len(self._sent_s) == _CACHED_TOKENS:
            del self._sent_s[next(iter(self._sent_s))]
        sent_s = self._sent_s[token] = self.to_driver_time(boot, ticks * wire.TICK_S, now)
        return sent_s
