"""The few numbers that are stored in flash. Flash wears, so they change rarely."""

from esp32 import NVS

_nvs = NVS('guard')


def read(name: str) -> int:
    try:
        return _nvs.get_i32(name)
    except OSError:  # never written
        return 0


def write(name: str, value: int) -> None:
    _nvs.set_i32(name, value)
    _nvs.commit()
