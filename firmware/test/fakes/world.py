"""A board's environment on the unix port. The test sends it again at every sleep."""

import json
import os
import struct
import sys

RESET_CODE = 3
TICK_MASK = (1 << 30) - 1

state = {}  # the fields of `Environment` in ../board_process.py, with `ticks` and `frames`
events = []
after_sleep = []
_pipes = []


def connect():
    for name, mode in (('FROM_TEST', 'rb'), ('TO_TEST', 'wb')):
        _pipes.append(open(int(os.getenv(name)), mode))  # noqa: SIM115
    exchange(0)


def exchange(sleep_ms):
    """Tell the test what has happened, and wait for it to move the time on."""
    message = json.dumps([sleep_ms, events]).encode()
    events.clear()
    _pipes[1].write(struct.pack('I', len(message)) + message)
    head = _pipes[0].read(4)
    if not head:
        sys.exit()
    state.update(json.loads(_pipes[0].read(struct.unpack('I', head)[0])))
    for callback in after_sleep:
        callback()


def wait(ms):
    end = now() + ms
    while now() < end:
        exchange(end - now())
        if state['ctrl_c']:
            raise KeyboardInterrupt


def now():
    return state['ticks']


def reset():
    sys.exit(RESET_CODE)
