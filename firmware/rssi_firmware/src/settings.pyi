# The keys of settings.json. Only mypy reads this: MicroPython skips annotations and `if False:`.

from typing import Literal, TypedDict

from typing_extensions import NotRequired

class Settings(TypedDict):
    version: int
    role: Literal['tag', 'anchor']
    name: str
    key: str  # in hex
    channel: int
    power_dbm: int
    # Of a tag
    wired: NotRequired[bool]
    battery: NotRequired[bool]
    # Of an anchor
    heartbeat: NotRequired[bool]
    own_ssid: NotRequired[str]
    # Of a board that joins the vehicle's Wi-Fi
    ssid: NotRequired[str]
    password: NotRequired[str]
    address: NotRequired[str]
    port: NotRequired[int]
