# All that one sensor finds and measures now. Send it each second, and at each change.

std_msgs/Header header
string sensor               # The node's name. Once it is silent, that is the fault NODE_LOST.
Condition[] conditions      # Only level, cause and detail are read. The detector latches alarms.
Measurement[] measurements  # Leave out what is unknown.
string summary              # One short line for the crew.
string at_arming            # A sentence that is added to the answer of `arm`.
