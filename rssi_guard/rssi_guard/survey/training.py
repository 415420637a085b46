"""Train in a process of its own, which keeps PyTorch and polars out of the nodes."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from rssi_common.errors import UserError, explain, needs_extra
from rssi_common.readings import write_readings
from rssi_common.storage import replacing
from rssi_common.vehicle import Box
from rssi_guard.survey.notebook import load_notebook
from rssi_guard.survey.zones import zones_of

NOTEBOOK, READINGS, MODEL = 'survey.json', 'survey.csv', 'model.npz'


class Training:
    """Turns the notebook in a folder into a readings file and a model, beside it."""

    def __init__(self, folder: Path, lock: int, method: str) -> None:
        self._output = tempfile.TemporaryFile('w+')  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, '-m', __name__, str(folder), method],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            env=os.environ | {'PYTHONSAFEPATH': '1'},
            pass_fds=[lock],  # if we are killed, the folder stays locked until it has finished
        )

    def outcome(self) -> str | None:
        """Return what to expect of the model, or None while it trains. Raises if it failed."""
        if (code := self._process.poll()) is None:
            return None
        self._output.seek(0)
        said = self._output.read().strip()
        if code:
            raise UserError(f'Training failed: {said or f"it ended with code {code}"}')
        return said

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._output.close()


def _train(folder: Path, method: str) -> str:
    from movement_detector.model import save_model

    zones = zones_of(Box())  # for their regions, which are the same for any box
    readings = load_notebook(folder / NOTEBOOK, zones).readings(zones)
    with replacing(folder / READINGS, private=True) as file:
        write_readings(file, readings)
    with needs_extra('train'):
        from movement_detector.training.train import train
    trained = train(readings, method)
    save_model(folder / MODEL, trained.model)
    return trained.report


def main() -> None:
    os.nice(10)  # the nodes come first
    try:
        print(_train(Path(sys.argv[1]), sys.argv[2]))
    except (UserError, OSError) as error:
        print(explain(error))
        sys.exit(1)


if __name__ == '__main__':
    main()
