"""One module for each verb of the `rssi-guard` command."""
