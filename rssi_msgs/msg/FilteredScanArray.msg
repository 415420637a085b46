# One RssiScanArray, filtered. The header and stream are those of the scans.

std_msgs/Header header
Stream stream
uint16 window    # Rounds in a full window.
float64 sigmas   # Readings further than this many standard deviations from the mean were dropped.
FilteredScan[] scans
