# Where a batch of scans stands in the driver's stream. Batches come at least five times a second,
# empty if need be: they are the ticks that drive every timeout downstream.

string run         # Changes when the driver restarts.
uint64 sequence    # Counts the batches of a run.
float64 steady_s   # The driver's monotonic clock, in s. Unlike header.stamp, it never steps.

string[] anchors           # The order of every per-anchor array in the batch.
float32[] heartbeat_age_s  # Since each anchor last reported to the driver; NaN if it never has.

Notice[] notices   # What went wrong on the links since the batch before.
