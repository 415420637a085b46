# A standing warning, alarm or fault.

Level level
Cause cause
string detail                  # For people.
builtin_interfaces/Time since
bool present                   # False for a latched alarm whose cause has gone.
string acknowledged_by         # The operator who silenced this alarm; empty until then.
