"""A process that hangs, or loses a thread, ends."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize('death', ['1 / 0', 'sys.exit()'])
def test_a_thread_that_dies_ends_the_process(death):
    program = f"""
import sys, threading
from rssi_common.watchdog import end_with_any_thread
end_with_any_thread()
threading.Thread(target=lambda: {death}, daemon=True).start()
threading.Event().wait()
"""
    done = subprocess.run([sys.executable, '-Ic', program], capture_output=True, timeout=30)
    assert done.returncode == 1
    assert b'Traceback' in done.stderr
