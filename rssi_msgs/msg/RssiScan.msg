# One round of one tag: what it heard of each anchor.

uint8 NOT_MEASURED=0  # The tag could not listen, so nothing is known of this anchor.
uint8 HEARD=1
uint8 NOT_HEARD=2     # The tag listened and heard nothing.
uint8 REJECTED=3      # Something was heard, but it was forged, stale or out of range.

string tag
float64 steady_s      # When the round ended, in s on the clock of Stream.steady_s.

# One entry for each of Stream.anchors.
uint8[] status        # One of the constants above.
float32[] rssi_dbm    # NaN unless HEARD.

float32 battery_v     # NaN if unmeasured.
bool seal_broken

# True for a round that the tag kept while its link was down. It may raise an alarm, but it never
# clears one and is no sign of life.
bool backlog
