"""A process that hangs, or loses a thread, ends."""

import subprocess
import sys

import pytest

from rssi_common.watchdog import shared_timeout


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


def test_one_node_turns_off_the_watchdog_of_a_shared_process():
    assert (shared_timeout([8, 0, 20]), shared_timeout([8, 20])) == (0, 20)
