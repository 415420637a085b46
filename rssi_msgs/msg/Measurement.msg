# One value that a sensor measures.

string name  # It ends with its unit, such as speed_mps.
float64 value
