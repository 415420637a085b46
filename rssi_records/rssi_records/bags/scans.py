"""The recorded RssiScanArray messages, as columns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rssi_records.bags.columns import StringColumn, read_columns
from rssi_records.bags.messages import MessageBlock, Offsets

_MAX_STEADY_S = 1e10
_FIELDS = (
    *('header.stamp.sec', 'header.stamp.nanosec'),
    *('stream.run', 'stream.sequence', 'stream.steady_s', 'stream.anchors'),
    *('scans', 'scans.tag', 'scans.steady_s', 'scans.rssi_dbm'),
)


@dataclass(frozen=True)
class ScanColumns:
    """B batches of one run of the driver, and the N rounds in them, in the order of the bag."""

    anchors: tuple[str, ...]
    run: str
    start: Offsets  # [B] of each message in its block
    stamp_s: NDArray[np.float64]  # [B] UTC
    steady_s: NDArray[np.float64]  # [B]
    sequence: Offsets  # [B]
    batch: Offsets  # [N] index into the batches
    tag: StringColumn  # [N]
    round_steady_s: NDArray[np.float64]  # [N]
    rssi: NDArray[np.float32]  # [N, A] dBm; NaN unless heard


def decode_scans(block: MessageBlock) -> tuple[list[ScanColumns], int]:
    """Return a block's scans, in parts of one run each, and how many were malformed.

    A block that does not decode as a whole is halved, until the odd messages stand alone.
    """
    if not block:
        return [], 0
    try:
        return [_decode(block)], 0
    except ValueError:
        if len(block) == 1:
            return [], 1
    half = len(block) // 2
    (front, bad), (back, more) = decode_scans(block[:half]), decode_scans(block[half:])
    return front + back, bad + more


def _decode(block: MessageBlock) -> ScanColumns:
    columns = read_columns(block, _FIELDS)
    (run,) = columns['stream.run'].names
    anchors, batch = columns['stream.anchors'], columns['scans']
    scans = ScanColumns(
        anchors=anchors,
        run=run,
        start=block.start,
        stamp_s=columns['header.stamp.sec'] + columns['header.stamp.nanosec'] * 1e-9,
        steady_s=columns['stream.steady_s'],
        sequence=columns['stream.sequence'].astype(np.int64),
        batch=batch,
        tag=columns['scans.tag'],
        round_steady_s=columns['scans.steady_s'],
        rssi=columns['scans.rssi_dbm'].reshape(len(batch), len(anchors)),
    )
    if not (abs(np.append(scans.steady_s, scans.round_steady_s)) < _MAX_STEADY_S).all():
        raise ValueError('a time is out of range')
    return scans
