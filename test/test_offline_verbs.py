"""The verbs that work on files need no ROS."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rssi_sim import DEMO_MODEL

RECORD = Path(__file__).parent / 'data/release_e6e5f7a/data'
SURVEY = 'time_s,point,region,a,b\n' + ''.join(
    f',in{n},interior,{-50 - n},-80\n,out{n},rear,{-80 - n},-55\n' for n in range(5)
)
PROGRAM = """
import sys
from rssi_guard.cli import main
for command in sys.stdin:
    assert main(command.split()) == 0, command
    ros = [name for name in sys.modules if name == 'rclpy' or name.endswith('_msgs')]
    assert not [name for name in ros if '.' not in name], command
"""
COMMANDS = """\
import survey.csv --out imported.csv
simulate shipments --benign-hours 0.1 --thefts 0 --out .
classify demo.npz shipments.csv
detect demo.npz shipments.csv
evaluate shipments.csv --model demo.npz
verify data
export data --out trip.csv
report data --out report.html
train survey.csv --out model.npz --method paper
"""


@pytest.mark.slow
def test_they_run_without_loading_ros(tmp_path):
    shutil.copytree(RECORD, tmp_path / 'data')
    shutil.copy(DEMO_MODEL, tmp_path / 'demo.npz')
    (tmp_path / 'survey.csv').write_text(SURVEY)
    command = [sys.executable, '-c', PROGRAM]
    subprocess.run(command, input=COMMANDS, text=True, cwd=tmp_path, check=True)
