"""The siren's parameters."""

from dataclasses import dataclass

from rssi_common.settings import NodeSettings, setting


@dataclass(frozen=True)
class SirenSettings(NodeSettings):
    """The siren is started once it has a `serial` port or a `command`. It may have both."""

    NODE = 'siren'

    serial: str = setting('', 'The serial port of a relay, such as /dev/serial/by-id/usb-relay.')
    baud: int = setting(9600, "The port's speed.", limits=(50, 4_000_000))
    on_hex: str = setting(
        '',
        'The bytes that close the relay, such as "A0 01 01 A2". Without them, the DTR and RTS '
        'lines switch it.',
    )
    off_hex: str = setting('', 'The bytes that open the relay.')
    fail_safe: bool = setting(
        False,
        'Hold the relay closed while all is quiet, and open it to sound. On DTR or RTS, the '
        'siren then sounds when this node or the computer is off too.',
    )
    command: tuple[str, ...] = setting(
        (), 'A program and its arguments, run without a shell. It is ended when the siren stops.'
    )
    off_command: tuple[str, ...] = setting(
        (), 'Run when the siren stops and after each test, to undo what `command` switched.'
    )
    test_command: tuple[str, ...] = setting(
        (),
        'Run in place of `command` by the self-test at each start, if `command` must not run then.',
    )
    test_s: float = setting(
        1.5,
        'How long a test sounds. A command passes if it ends with 0, or still runs after this.',
        limits=(0.2, 10),
    )
    repeat_s: float = setting(
        2.0,
        'A command that has ended is run again, at most this often, while the siren sounds.',
        limits=(0.2, 86_400),
    )
    heartbeat_s: float = setting(
        5.0, 'Sound when the detector has said nothing for this long.', limits=(1.5, 60)
    )
    start_s: float = setting(
        15.0, "How long to wait for the detector's first word after a start.", limits=(1.5, 300)
    )

    def __post_init__(self) -> None:
        if bool(self.on_hex) != bool(self.off_hex):
            raise ValueError('on_hex and off_hex go together')
        if (self.off_command or self.test_command) and not self.command:
            raise ValueError('off_command and test_command need a command')
        try:
            bytes.fromhex(self.on_hex), bytes.fromhex(self.off_hex)
        except ValueError:
            raise ValueError('on_hex and off_hex take hex bytes, such as "A0 01 01 A2"') from None

    @property
    def wanted(self) -> bool:
        return bool(self.serial or self.command)
