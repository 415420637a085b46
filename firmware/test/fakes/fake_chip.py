"""Stands in for `time`, `machine` and `esp32`: the ESP32's clock, pins, watchdog and flash."""

import json

import world


def ticks_ms():
    return world.now() & world.TICK_MASK


def ticks_diff(end, start):
    assert max(end, start) <= world.TICK_MASK, 'on a board, this gives nonsense'
    half = 1 << 29
    return ((end - start + half) & world.TICK_MASK) - half


def sleep_ms(ms):
    world.events.append(['spin', min(ms, 10)])  # the scheduler's last tick is a busy loop
    world.wait(ms)


def idf_heap_info(capabilities):
    """Return (size, free, largest block, least free ever) for each region."""
    least = world.state['wifi_free_bytes']
    return [(15_072, 4, 0, 4), (113_840, least + 9000, least // 2, least - 4)]


HEAP_DATA = 4
reset = world.reset


class WDT:
    timeout = fed = None

    def __init__(self, timeout):
        world.events.append(['watchdog', timeout])
        WDT.timeout = timeout
        self.feed()

    def feed(self):
        WDT.fed = world.now()


class Pin:
    IN = PULL_UP = IRQ_RISING = 1

    def __init__(self, number, mode=None, pull=None):
        assert not (pull and number >= 34), 'these pins have no pull resistors'
        self.number = number

    def value(self):
        return int(world.state['seal_open'])

    def irq(self, handler, trigger):
        world.after_sleep.append(lambda: self.value() and handler(self))


class ADC:
    ATTN_11DB = 3

    def __init__(self, pin, atten):
        assert 32 <= pin.number <= 39, 'the other converter fails while Wi-Fi is on'

    def read_uv(self):
        return min(world.state['battery_mv'] * 500, 2_450_000)


class NVS:
    def __init__(self, namespace):
        try:
            with open('nvs.json') as file:
                self._values = json.load(file)
        except OSError:
            self._values = {}

    def get_i32(self, name):
        if name not in self._values:
            raise OSError(-4354)
        return self._values[name]

    def set_i32(self, name, value):
        self._values[name] = value

    def commit(self):
        world.events.append(['flash_write'])
        with open('nvs.json', 'w') as file:
            json.dump(self._values, file)


def _watch():
    if WDT.timeout and world.now() - WDT.fed > WDT.timeout:
        reset()


world.after_sleep.append(_watch)
