# What a recorder, siren, uplink or console tells the detector each second.

string node
bool audible      # True if an alarm would reach somebody through this node now.
Notice[] notices  # Its standing faults.
string self_test  # Its newest self-test that passed, with the time. The detector journals each new text.
