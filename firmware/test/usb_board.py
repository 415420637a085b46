"""A board on a pseudo-terminal, for the real esptool and mpremote.

The boot loader is a model of Espressif's serial protocol. The prompt and the firmware are the real
MicroPython, with a folder for its files. A pseudo-terminal has no reset lines, so esptool's first
packet starts the boot loader, and the first other byte ends it.
"""

import hashlib
import json
import os
import pty
import select
import shutil
import struct
import subprocess
import threading
import tty
import zlib

from firmware.test.bench import plug_in
from firmware.test.board_process import BoardProcess, program, variables

SYNC = b'\xc0\x00\x08'
BOOT_TEXT = b'ets Jun  8 2016 00:22:57\r\n\r\nrst:0xc (SW_CPU_RESET),boot:0x13\r\n\xff\xfe\r\n'


def micropython_image(version='1.29.0', chip_id=0):
    """Return bytes that are laid out as ESP32_GENERIC is, but hold no program."""
    loader = b'\xe9\x00\x02\x20' + bytes(8) + struct.pack('<H', chip_id)
    return (
        loader.ljust(0x7000, b'\0')
        + b'\xaa\x50'
        + f'MicroPython v{version} on'.encode().ljust(9998)
    )


class BootLoader:
    """The ESP32's ROM, and the flasher stub that esptool loads into it."""

    def __init__(self, flash):
        self.flash = flash
        self.unread = b''
        self._registers = {
            0x40001000: 0x00F01D83,  # which chip it is
            0x3FF40014: 347,  # the UART's divider, for a crystal of 40 MHz
        }

    def receive(self, data):
        *packets, rest = (self.unread + data).split(b'\xc0')
        self.unread = rest
        answers = [
            answer
            for packet in filter(None, packets)
            for answer in self._answer(
                packet.replace(b'\xdb\xdc', b'\xc0').replace(b'\xdb\xdd', b'\xdb')
            )
        ]
        escaped = [a.replace(b'\xdb', b'\xdb\xdd').replace(b'\xc0', b'\xdb\xdc') for a in answers]
        return b''.join(b'\xc0' + answer + b'\xc0' for answer in escaped)

    def _answer(self, packet):
        command, body = packet[1], packet[8:]
        words = struct.unpack_from('<4I', body.ljust(16, b'\0'))
        value, data, status = 0, b'', b'\0\0'
        match command:
            case 0x08:
                value = 0x20120707
            case 0x09:
                self._write_register(*words[:2])
            case 0x0A:
                value = self._registers.get(words[0], 0)
            case 0x10:
                self._offset, self._inflate = words[3], zlib.decompressobj()
            case 0x11:
                block = self._inflate.decompress(body[16:])
                self.flash[self._offset : self._offset + len(block)] = block
                self._offset += len(block)
            case 0x13:
                data = hashlib.md5(self.flash[words[0] : words[0] + words[1]]).digest()
            case 0x14:
                status = b'\x01\x05'  # only later chips know it
            case 0xD0:
                self.flash[:] = b'\xff' * len(self.flash)
        answer = struct.pack('<BBHI', 1, command, len(data) + 2, value) + data + status
        return {0x08: [answer] * 8, 0x06: [answer, b'OHAI']}.get(command, [answer])

    def _write_register(self, address, value):
        if address == 0x3FF42000:  # an SPI command, which ends at once: the id of a 4 MB flash
            self._registers[0x3FF42080] = 0x164020
        else:
            self._registers[address] = value


class UsbBoard:
    """A board that is at `port` until `close`. `fault` is Python that breaks its start."""

    def __init__(self, folder, *, blank=False, fault=''):
        self.folder = folder
        self.port = folder.with_suffix('.port')
        self.flash = bytearray(4 * 2**20)
        if not blank:
            self.flash[0x1000] = 0xE9
        self._fault = fault
        self._loader = self._prompt = self._firmware = None
        self._usb, self._usb_peer = plug_in(self.port)
        self._uart, self._uart_peer = pty.openpty()
        tty.setraw(self._uart_peer)
        os.set_blocking(self._usb, False)
        folder.mkdir(exist_ok=True)
        self._stop = threading.Event()
        self._boot()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self):
        self._stop.set()
        self._thread.join()
        self._halt()
        for end in (self._usb, self._usb_peer, self._uart, self._uart_peer):
            os.close(end)

    def _run(self):
        while not self._stop.is_set():
            ready, _, _ = select.select([self._usb, self._uart], [], [], 0.01)
            if self._uart in ready:
                self._print(os.read(self._uart, 4096))
            if self._usb in ready:
                self._receive(os.read(self._usb, 4096))
            if self._prompt and self._prompt.poll() is not None:
                self._boot()
            if self._firmware:
                self._now_ms += 50
                self._firmware.step(self._now_ms)
                if self._firmware.resets:
                    self._boot()

    def _receive(self, data):
        if SYNC in data and not self._loader:
            self._halt()
            self._loader, data = BootLoader(self.flash), data[data.index(SYNC) :]
        if self._loader and (self._loader.unread or b'\xc0' in data):
            self._print(self._loader.receive(data))
        elif self._loader:
            if self.flash[-1] == 0xFF:  # it was erased
                shutil.rmtree(self.folder)
                self.folder.mkdir()
            self._boot()
        elif self._firmware and b'\x03' in data:
            self._halt()
            self._start_prompt()
        elif self._prompt:
            os.write(self._uart, data)

    def _boot(self):
        self._halt()
        self._print(BOOT_TEXT)
        if self.flash[0x1000] != 0xE9:
            self._print(b'invalid header: 0xffffffff\r\n')
        elif not (self.folder / 'settings.json').exists():
            self._start_prompt()
        else:
            with (self.folder / 'uptime.py').open('a') as module:
                module.write(self._fault)
            settings = json.loads((self.folder / 'settings.json').read_text())
            self._firmware = BoardProcess(
                self.folder, settings, console=self._uart_peer, source=self.folder
            )
            self._firmware.environment.in_reach = False  # it never opens a socket
            self._now_ms = 0

    def _start_prompt(self):
        self._prompt = subprocess.Popen(
            [program('micropython'), '-i', '-c', 'import hardware'],
            cwd=self.folder,
            env=variables(''),
            stdin=self._uart_peer,
            stdout=self._uart_peer,
        )
        shown = b''
        while b'>>>' not in shown:
            shown += os.read(self._uart, 1000)
        self._print(shown)

    def _halt(self):
        if self._prompt:
            self._prompt.kill()
            self._prompt.wait()
        if self._firmware:
            self._firmware.cut_power()
        self._loader = self._prompt = self._firmware = None

    def _print(self, data):
        try:
            os.write(self._usb, data)
        except BlockingIOError:  # nobody reads, and a UART does not wait
            return
