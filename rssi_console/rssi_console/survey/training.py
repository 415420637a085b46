"""Train in a process of its own, which keeps PyTorch and polars out of the nodes."""

import codecs
import os
import re
import subprocess
import sys
from pathlib import Path

from rssi_common.errors import UserError, explain, needs_extra
from rssi_common.readings import write_readings
from rssi_common.storage import replacing
from rssi_console.survey.data import DATA, MODEL, load_survey

READINGS, LOG = 'survey.csv', 'training.log'


class TrainingProcess:
    """A child process that turns the survey in a folder into a readings file and a model."""

    def __init__(self, folder: Path, lock: int, method: str) -> None:
        self._log = folder / LOG
        with open(self._log, 'wb') as log:
            self._process = subprocess.Popen(
                [sys.executable, '-m', __name__, str(folder), method],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding='utf-8',
                env=os.environ | {'PYTHONSAFEPATH': '1', 'PYTHONIOENCODING': 'utf-8'},
                pass_fds=[lock],  # if we are killed, the folder stays locked until it has finished
            )

    @property
    def progress(self) -> float:
        """From 0 to 1, as its progress bar last showed."""
        shown = re.findall(r'(\d+)% ?\|', self._logged())
        return int(shown[-1]) / 100 if shown else 0.0

    def outcome(self) -> str | None:
        """Return what to expect of the model, or None while it trains. Raises if it failed."""
        if (code := self._process.poll()) is None:
            return None
        if code:
            why = self._logged().strip().splitlines()[-1:] if code > 0 else ['it was killed']
            raise UserError(f'Training failed: {"".join(why)}. See {self._log}')
        return self._process.communicate()[0].strip()

    def close(self) -> None:
        with self._process:
            self._process.kill()

    def _logged(self) -> str:
        # The last character may be only half written.
        return codecs.getincrementaldecoder('utf-8')().decode(self._log.read_bytes())


def _train(folder: Path, method: str) -> str:
    from movement_detector.model import save_model

    readings = load_survey(folder / DATA).readings()
    with replacing(folder / READINGS, private=True) as file:
        write_readings(file, readings)
    with needs_extra('train'):
        from movement_detector.training.train import train
    trained = train(readings, method, progress=True)
    save_model(folder / MODEL, trained.model)
    return trained.report.replace('\n  ', ' ')  # a phone wraps the lines for itself


def main() -> None:
    try:
        print(_train(Path(sys.argv[1]), sys.argv[2]))
    except (UserError, OSError) as error:
        sys.exit(explain(error))


if __name__ == '__main__':
    main()
