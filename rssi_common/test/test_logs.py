"""Logging never holds up a process."""

import subprocess
import sys

import pytest

FLOOD = """
import os, sys
from rclpy.logging import get_logger
from rssi_common import logs
logs.drop_output_when_blocked()
for _ in range(1000):
    get_logger('flood').error('x' * 1000)
    print('x' * 1000, file=sys.stderr)
"""
SUPERVISOR = f"""
import subprocess, sys
from rssi_common import logs
logs.DRAIN_S = 0.1
log = logs.LogPipe()
code = subprocess.call([sys.executable, '-Ic', {FLOOD!r}], stderr=log.descriptor)
log.write_line('it ended')
log.close()
sys.exit(code)
"""


@pytest.mark.slow
def test_a_node_and_its_supervisor_go_on_while_nobody_takes_their_output():
    for program in FLOOD, SUPERVISOR:
        with subprocess.Popen([sys.executable, '-Ic', program], stderr=subprocess.PIPE) as process:
            try:
                assert process.wait(60) == 0
            finally:
                process.kill()
            assert b'[flood]: xxx' in process.stderr.read()
