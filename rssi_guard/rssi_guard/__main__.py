"""The entry point of `python -m rssi_guard`, which does the same as `rssi-guard`."""

import sys

from rssi_guard.cli import main

sys.exit(main())
