# How much attention something needs.
#
# The values are not in order of urgency: FAULT is above ALARM, but is less urgent. To find an
# alarm, test `value == ALARM`. Do not use `>=` or a maximum over events or faults.
# AlarmState.level and PackageState.level are never FAULT.

uint8 UNKNOWN=0  # Not being guarded, so nothing can be said.
uint8 NORMAL=1
uint8 WARNING=2  # Look now. Clears by itself.
uint8 ALARM=3    # Respond. Latches until it is acknowledged and its cause is gone.
uint8 FAULT=4    # Guarding is weakened. Listed beside a package's level, never in its place.

uint8 value
