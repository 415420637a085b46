"""What the benchmarks share: the cost of a command, and Markdown tables."""

import json
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from rssi_guard.markdown import markdown_table

RSSI_GUARD = (sys.executable, '-m', 'rssi_guard')

# Linux starts a child's peak memory at its parent's, so a small process has to stand in between.
_WATCHER = """
import json, resource, subprocess, sys, time
with open(sys.argv[1], 'wb') as out:
    start = time.perf_counter()
    code = subprocess.call(sys.argv[2:], stdout=out)
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([seconds, used.ru_maxrss / 1024]))
sys.exit(code)
"""


@dataclass(frozen=True)
class Cost:
    """What one run of a command took, start-up included."""

    seconds: float
    peak_mb: float


def measure(*command: object, out: str | Path = '/dev/null', repeats: int = 1) -> Cost:
    """Run a command with its standard output going to `out`, and return its quickest run."""
    arguments = [str(part) for part in command]
    costs = []
    for _ in range(repeats):
        watched = [sys.executable, '-IS', '-c', _WATCHER, str(out), *arguments]
        done = subprocess.run(watched, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f'{" ".join(arguments)} failed:\n{done.stderr}')
        costs.append(Cost(*json.loads(done.stdout)))
    return min(costs, key=lambda cost: cost.seconds)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table and an empty line."""
    print(markdown_table(header, rows), flush=True)
