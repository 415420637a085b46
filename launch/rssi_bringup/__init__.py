"""Two small examples of other modules beside rssi-guard. They import none of it."""
