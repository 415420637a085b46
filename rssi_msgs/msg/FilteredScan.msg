# The filtered window of one tag, with its newest round.

RssiScan newest

# One entry for each of Stream.anchors. NaN for an anchor that was not heard in the whole window,
# and for every anchor if the newest round heard none.
float32[] filtered_dbm
