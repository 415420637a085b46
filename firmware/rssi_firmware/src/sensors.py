"""A tag's battery and seal loop. docs/hardware.md shows their wiring."""

import store
from machine import ADC, Pin

BATTERY_PIN = 35  # only GPIO 32 to 39 can be measured while Wi-Fi is on
SEAL_PIN = 27
_DIVIDER = 2


class BatteryGauge:
    """The voltage divider on the cell."""

    def __init__(self, fitted: bool) -> None:
        self._adc = ADC(Pin(BATTERY_PIN), atten=ADC.ATTN_11DB) if fitted else None
        self._mv: int | None = None

    def millivolts(self) -> int:
        """Return the cell's voltage, smoothed over the dips of transmitting; 0 if there is none."""
        if not self._adc:
            return 0
        mv = max(1, self._adc.read_uv() * _DIVIDER // 1000)
        self._mv = mv if self._mv is None else (7 * self._mv + mv) // 8
        return self._mv


class SealLoop:
    """A loop of wire to ground. Once opened it stays broken until a new one is fitted."""

    def __init__(self) -> None:
        self._number = store.read('seal')
        self.broken = bool(store.read('broken'))
        self._opened = False
        self._pin = Pin(SEAL_PIN, Pin.IN, Pin.PULL_UP)
        self._pin.irq(self._on_edge, Pin.IRQ_RISING)  # for a loop that closes again during a scan

    def poll(self) -> None:
        if self._number and not self.broken and (self._opened or self._pin.value()):
            self.broken = True
            store.write('broken', 1)

    def set_number(self, number: int) -> None:
        """Set the number that the vehicle file gives the seal; 0 for none."""
        if number != self._number:
            self._number, self.broken, self._opened = number, False, False
            store.write('broken', 0)
            store.write('seal', number)

    def _on_edge(self, pin: Pin) -> None:
        self._opened = True
