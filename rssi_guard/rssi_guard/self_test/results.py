"""The self-test's results: as text for the user, and as a file that is safe to send to others."""

import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from statistics import median

from rssi_common.boards import Network
from rssi_guard.self_test.checks import CheckResult
from rssi_guard.self_test.link_statistics import link_statistics, training_ranges
from rssi_guard.self_test.procedure import BoardMeasurements

VERSION = 1
_LINK_KEYS = 'loss', 'noise_db', 'wander_db'


def result_lines(found: BoardMeasurements, results: list[CheckResult]) -> Iterator[str]:
    """Yield a line for each check, and then the links beside what training assumes."""
    for result in results:
        yield f'{result.verdict.value:8} {result.name:12} {result.text}'
        if result.advice:
            yield f'{"":21} -> {result.advice}'
    links = [link for recording in found.at_rest.values() for link in link_statistics(recording)]
    for key, (low, high) in training_ranges().items():
        if values := [value for link in links if not math.isnan(value := getattr(link, key))]:
            middle = median(values)
            yield (
                f'{"measured":8} {key.removesuffix("_db"):12} {middle:.1f} dB in the median link '
                f'({min(values):.1f} to {max(values):.1f}); '
                f'training assumes {low:.1f} to {high:.1f}'
            )
            if middle > high:
                yield f'{"":21} -> This is more than training assumes. Expect more false alarms.'


def result_file(found: BoardMeasurements, results: list[CheckResult], network: Network) -> bytes:
    """Return JSON with no name, key, address, position or date. Boards are in lists, in order."""
    tags = []
    for tag in found.tags:
        assert tag.config.tag
        rest = found.at_rest.get(tag.name)
        links = [asdict(link) for link in link_statistics(rest)] if rest else []
        tags.append(
            {
                'mode': tag.config.tag.mode,
                'wired': bool(tag.config.tag.serial),
                'firmware': tag.firmware,
                'free_bytes': tag.free_bytes,
                'rejoin_s': _rounded(found.rejoin_s.get(tag.name, math.nan)),
                'rest_s': rest.duration_s if rest else 0,
                'rounds': len(rest.time_s) if rest else 0,
                # The mean RSSI is left out, since it shows where the tag was.
                **{key: [_rounded(link[key]) for link in links] for key in _LINK_KEYS},
            }
        )
    document = {
        'version': VERSION,
        'channel': network.channel,
        'power_dbm': network.power_dbm,
        'checks': {
            each.name: {
                'verdict': each.verdict.name.lower(),
                'value': _rounded(each.value),
                'unit': each.unit,
            }
            for each in results
        },
        'training': training_ranges(),
        'tags': tags,
        'anchors': [{'firmware': a.firmware, 'free_bytes': a.free_bytes} for a in found.anchors],
    }
    return json.dumps(document, allow_nan=False).encode() + b'\n'


def _rounded(value: float) -> float | None:
    return round(value, 3) if math.isfinite(value) else None
