# Where the vehicle was, from the `fix` topic.

bool known             # False without a fresh fix; the rest is then meaningless.
float64 latitude_deg   # WGS 84, north positive.
float64 longitude_deg  # WGS 84, east positive.
