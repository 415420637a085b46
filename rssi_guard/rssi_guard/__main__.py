"""Lets `python -m rssi_guard` stand for `rssi-guard`."""

import sys

from rssi_guard.cli import main

sys.exit(main())
