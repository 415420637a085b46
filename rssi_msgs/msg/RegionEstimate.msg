# Where one tag's newest round places it. This is no alarm: subscribe to AlarmState for that.

uint8 UNKNOWN=0
uint8 INSIDE=1
uint8 OUTSIDE=2

string tag
string package           # Empty for a spare or survey tag.
uint8 side               # One of the constants above.
string region            # Empty if the reading is unlike anything surveyed.
float32[] probabilities  # Of each of RegionEstimateArray.regions, from 0 to 1.
