# One trip's load: what changes rarely. AlarmState says how far the trip has come.

string name          # What people call it. Two shipments may have the same name.
Stop[] stops         # In the planned order.
Package[] packages
string route         # The planned route, as an encoded polyline with 5 decimals. May be empty.

# The detector sets the rest.
string id                         # Never reused. Empty for a shipment that version 0.2.0 began.
builtin_interfaces/Time started   # Zero before the first shipment.
builtin_interfaces/Time closed    # Zero while it is open.
string time_zone                  # Of the vehicle computer, such as Europe/Berlin.
string[] file_marks               # Hashes of what the vehicle file last listed, to find its edits.
