# What a recorder, siren, uplink or console tells the detector each second.

string node
bool audible      # True if an alarm would reach somebody through this node now.
Notice[] notices  # Its standing faults.
