"""The self-test's checks: each compares measurements with a limit."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum

import numpy as np

from rssi_common.causes import Cause
from rssi_driver.board_state import BoardState
from rssi_guard.self_test.link_statistics import link_statistics
from rssi_guard.self_test.procedure import REJOIN_S, BoardMeasurements, Dbm, TagRounds

MIN_ROUND_SHARE = 0.95
MAX_LOSS = 0.1
STRONG_DBM = -80  # a weaker anchor is expected to lose beacons
SENSITIVITY_DBM = -95
MIN_FREE_BYTES = 10_000, 20_000  # of MicroPython, and of ESP-IDF, which the Wi-Fi driver uses
MAX_REJOIN_S = 6.0  # a tag notices a lost access point within 4 s, and the alarm comes at 10 s
MIN_FALL_DB = 10.0  # from 10 cm to 1 m; in free space it is 20 dB
MIN_SILL_STEP_DB = 8.0  # the ray-traced trucks give 14 dB
_OLD_FIRMWARE = 'If a board did not answer, update its firmware with `provision --replace`.'


class Verdict(str, Enum):
    """The result of a check. What could not be measured fails."""

    PASS = 'pass'
    FAIL = 'FAIL'
    SKIPPED = 'skipped'  # at the user's wish, or because it does not apply


@dataclass(frozen=True)
class CheckResult:
    """One check. `text` may name boards; `value` is its worst figure, and names nothing."""

    name: str
    verdict: Verdict
    value: float
    unit: str
    text: str
    advice: str


def run_checks(found: BoardMeasurements, *, walk: bool) -> list[CheckResult]:
    """Return the result of every check."""
    results = [
        check(found) for check in (_boards, _round_rate, _losses, _restarts, _memory, _rejoin)
    ]
    for name, check in {'saturation': _saturation, 'sill step': _sill_step}.items():
        if found.carried:
            results.append(check(found))
        else:
            verdict = Verdict.FAIL if walk else Verdict.SKIPPED
            results.append(CheckResult(name, verdict, math.nan, 'dB', 'not measured', ''))
    return results


def _result(
    name: str, passed: bool, value: float, unit: str, text: str, advice: str
) -> CheckResult:
    verdict = Verdict.PASS if passed else Verdict.FAIL
    return CheckResult(name, verdict, value, unit, text, '' if passed else advice)


def _worst(values: Mapping[str, float], sign: int) -> tuple[str, float]:
    """Return the largest (`sign` 1) or smallest (-1) entry. NaN is worse than any number."""
    return max(
        values.items(),
        key=lambda item: math.inf if math.isnan(item[1]) else sign * item[1],
        default=('no board', math.nan),
    )


def _names(boards: Iterable[BoardState]) -> str:
    return ', '.join(board.name for board in boards)


def _boards(found: BoardMeasurements) -> CheckResult:
    recordings = [*found.at_rest.values(), *found.carried.values()]
    unheard = [
        anchor
        for slot, anchor in enumerate(found.anchors)
        if recordings and all(np.isnan(recording.dbm[:, slot]).all() for recording in recordings)
    ]
    faults = {
        'no report from': [board for board in found.linked if math.isnan(board.reported_s)],
        'no tag heard': [anchor for anchor in unheard if math.isnan(anchor.reported_s)],
        'a wrong key or a copy of': [
            board
            for board in found.tags + found.anchors
            if board.problems[Cause.AUTHENTICATION_FAILED] or board.problems[Cause.ANCHOR_FORGED]
        ],
    }
    texts = [f'{fault} {_names(boards)}' for fault, boards in faults.items() if boards]
    texts += [board.mismatch for board in found.linked if board.mismatch]
    advice = (
        'Check their power and keys, and the access point: its channel, and how many clients it '
        'accepts. If an anchor is heard but never reports, set `heartbeat: false` for it.'
    )
    text = '; '.join(texts) or 'every board reports or is heard'
    return _result('boards', not texts, len(texts), 'faults', text, advice)


def _round_rate(found: BoardMeasurements) -> CheckResult:
    shares = {}
    for tag in found.tags:
        assert tag.config.tag
        rest = found.at_rest.get(tag.name)
        # The first or last round may fall just outside the recording.
        expected = rest.duration_s / tag.config.tag.round_s - 1 if rest else 1
        shares[tag.name] = min(len(rest.time_s) / expected, 1) if rest else 0
    name, share = _worst(shares, -1)
    text = f'{name} sent {share:.0%} of its rounds; it needs {MIN_ROUND_SHARE:.0%}'
    advice = "Put the access point's antenna inside the cargo box, or use a quieter channel."
    return _result('round rate', share >= MIN_ROUND_SHARE, share, 'share', text, advice)


def _losses(found: BoardMeasurements) -> CheckResult:
    link, loss = _worst(
        {
            f'{tag} missed {anchor.name}': statistics.loss
            for tag, recording in found.at_rest.items()
            for anchor, statistics in zip(found.anchors, link_statistics(recording), strict=True)
            if statistics.mean_dbm >= STRONG_DBM
        },
        1,
    )
    text = f'{link} in {loss:.0%} of rounds; the limit is {MAX_LOSS:.0%}'
    if math.isnan(loss):
        text = f'no tag heard an anchor at {STRONG_DBM} dBm or more'
    advice = "Put the tags inside. Check that anchor's power, or use a quieter channel."
    return _result('losses', loss <= MAX_LOSS, loss, 'share', text, advice)


def _restarts(found: BoardMeasurements) -> CheckResult:
    restarted = [board for board in found.tags + found.anchors if board.problems[Cause.REBOOTED]]
    count = sum(board.problems[Cause.REBOOTED] for board in restarted)
    text = f'{_names(restarted) or "no board"} restarted' if found.at_rest else 'not measured'
    advice = 'Check the cell, the regulator and the wires. A board needs peaks of 600 mA.'
    return _result('restarts', bool(found.at_rest) and not count, count, 'restarts', text, advice)


def _memory(found: BoardMeasurements) -> CheckResult:
    spare = {
        board.name: min(np.subtract(board.free_bytes or math.nan, MIN_FREE_BYTES))
        for board in found.linked
    }
    name, least = _worst(spare, -1)
    text = f'{name} did not answer'
    if free := next(board.free_bytes for board in found.linked if board.name == name):
        text = '{} has {} kB for MicroPython and {} kB for Wi-Fi; it needs {} and {} kB'.format(
            name, *(size // 1000 for size in (*free, *MIN_FREE_BYTES))
        )
    advice = f'Use the image ESP32_GENERIC, or fewer anchors. {_OLD_FIRMWARE}'
    return _result('free memory', least >= 0, float(least), 'bytes to spare', text, advice)


def _rejoin(found: BoardMeasurements) -> CheckResult:
    if all(tag.config.tag and tag.config.tag.serial for tag in found.tags):
        return CheckResult('rejoin time', Verdict.SKIPPED, math.nan, 's', 'no tag uses Wi-Fi', '')
    name, seconds = _worst(found.rejoin_s, 1)
    slowest = next((tag.config.tag for tag in found.tags if tag.name == name), None)
    # A scanning tag acts between two scans, and then needs a whole scan. Its alarm is later too.
    limit_s = MAX_REJOIN_S + (2 * slowest.round_s if slowest and slowest.mode == 'scan' else 0)
    text = f'{name} was back after {seconds:.1f} s; the limit is {limit_s:g} s'
    if math.isinf(seconds):
        text = f'{name} was not back after {REJOIN_S:g} s'
    elif math.isnan(seconds):
        text = f'{name} did not answer' if slowest else 'not measured'
    advice = f'Use a quicker access point or DHCP server. {_OLD_FIRMWARE}'
    return _result('rejoin time', seconds <= limit_s, seconds, 's', text, advice)


def _median_dbm(recording: TagRounds) -> Dbm:
    """Return each anchor's median, with an unheard one at the receiver's sensitivity."""
    if np.isnan(recording.dbm).all():
        return np.full(recording.dbm.shape[1], np.nan)
    return np.median(np.nan_to_num(recording.dbm, nan=SENSITIVITY_DBM), axis=0)


def _saturation(found: BoardMeasurements) -> CheckResult:
    near, far = (float(_median_dbm(found.carried[place])[0]) for place in ('near', 'far'))
    fall_db, anchor = near - far, found.anchors[0].name
    text = f'{anchor} fell by {fall_db:.0f} dB from 10 cm to 1 m; it needs {MIN_FALL_DB:g} dB'
    advice = 'Lower network.power_dbm to 5 or 2, and provision the anchors again.'
    if not (near > SENSITIVITY_DBM and far > SENSITIVITY_DBM):
        fall_db, text, advice = math.nan, f'the tag did not hear {anchor}', 'Check both boards.'
    return _result('saturation', fall_db >= MIN_FALL_DB, fall_db, 'dB', text, advice)


def _sill_step(found: BoardMeasurements) -> CheckResult:
    rise_db = _median_dbm(found.carried['outside']) - _median_dbm(found.carried['inside'])
    # If all anchors rise together, a hand or a body has moved. That is not the step.
    rise_db -= np.maximum(np.median(rise_db), 0)
    step_db, anchor = float(rise_db.max()), found.anchors[rise_db.argmax()].name
    text = f'{anchor} rose most, by {step_db:.0f} dB; it needs {MIN_SILL_STEP_DB:g} dB'
    if math.isnan(step_db):
        text = 'the tag heard nothing on one side of the sill'
    advice = (
        'Put an anchor under the steel floor, just forward of the sill. Under a wooden floor, put '
        'a metal plate above it. See docs/anchors.md.'
    )
    return _result('sill step', step_db >= MIN_SILL_STEP_DB, step_db, 'dB', text, advice)
