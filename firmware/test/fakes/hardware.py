"""Importing this puts the fakes in the place of the ESP32's own modules."""

import sys

import fake_chip
import fake_radio
import fake_select
import fake_socket

for name in ('time', 'machine', 'esp32'):
    sys.modules[name] = fake_chip
for name in ('network', 'espnow'):
    sys.modules[name] = fake_radio
sys.modules['socket'] = fake_socket
sys.modules['select'] = fake_select
