# A problem that a node reports to the detector, which lists it until the reports stop.

Cause cause
string tag     # The tag concerned, if any.
string detail  # For people.
