"""What a board runs when it starts. `rssi-guard provision` puts settings.json beside it."""

import gc
import json
import select
import sys
import time

import machine

if False:  # for mypy
    from anchor import AnchorFirmware
    from settings import Settings
    from tag import TagFirmware

SETTINGS_VERSION = 1
# `sleep_ms` is a busy loop for its last 10 ms. A poll really sleeps, until the scheduler's next
# tick after this time. Ticks are 10 ms apart.
IDLE_MS = 5
ANNOUNCE_MS = 2000
WATCHDOG_MS = 8000  # outlasts a Wi-Fi scan
CONSOLE_MS = 120_000


def start() -> TagFirmware | AnchorFirmware:
    # Collecting early keeps a small heap in one piece.
    gc.threshold(8192)  # type: ignore[attr-defined]
    with open('settings.json') as file:
        settings: Settings = json.load(file)
    if settings['version'] != SETTINGS_VERSION:
        raise ValueError('settings.json is for other firmware: provision this board again')
    if settings['role'] == 'tag':
        from tag import TagFirmware

        return TagFirmware(settings)
    from anchor import AnchorFirmware

    return AnchorFirmware(settings)


def run() -> None:
    try:
        watchdog = machine.WDT(timeout=WATCHDOG_MS)
        board = start()
        idle, announced = select.poll(), False
        while True:
            board.step()
            watchdog.feed()
            if not announced and board.uptime.now() >= ANNOUNCE_MS:
                announced = True
                if not board.reports_on_console:
                    print('rssi-guard: running')  # `rssi-guard provision` waits for this
            idle.poll(IDLE_MS)
    except Exception as error:  # left alone, the board would wait at its prompt
        sys.print_exception(error)  # type: ignore[attr-defined]
        time.sleep_ms(1000)  # type: ignore[attr-defined]
        machine.reset()


try:
    run()
except KeyboardInterrupt:
    # The watchdog cannot be stopped, but it can be given time enough for provisioning.
    machine.WDT(timeout=CONSOLE_MS)
