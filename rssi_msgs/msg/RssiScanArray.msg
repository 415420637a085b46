# The rounds that arrived since the batch before, oldest first.

std_msgs/Header header
Stream stream
RssiScan[] scans
