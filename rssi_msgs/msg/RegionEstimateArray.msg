# An estimate for each usable round of one batch of scans.

std_msgs/Header header
string[] regions  # The model's names. "interior" is the guarded one.
RegionEstimate[] estimates
