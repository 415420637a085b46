"""The CSV that `detect` and `play` print."""

import csv
import sys
from collections.abc import Iterable

from movement_detector.offline import Onset
from rssi_common.spreadsheet import as_text


def print_onsets(onsets: Iterable[Onset], decimals: int, *, flush: bool = False) -> None:
    """Print a header, and a row for each onset as it comes."""
    table = csv.writer(sys.stdout, lineterminator='\n')
    table.writerow(Onset._fields)
    for point, time_s, level, cause in onsets:
        table.writerow((as_text(point), round(time_s, decimals), level, cause))
        if flush:
            sys.stdout.flush()
