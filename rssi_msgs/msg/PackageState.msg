# One package of the manifest.

string name
string tag
Custody custody
float32 release_remaining_s  # 0 unless RELEASED or SIGNED_OFF.

Level level                  # The highest of `conditions`; UNKNOWN if there is none and it is not guarded.
Cause cause                  # Of that highest condition.
Condition[] conditions       # Warnings and alarms, highest first.
Condition[] faults

string region                # Empty if unknown, as it is while the tag is silent.
float32 battery_v            # NaN if unmeasured.

# When and where it was last confirmed inside. A zero time means never.
builtin_interfaces/Time last_inside
Position last_inside_position

bool tag_removed             # It was delivered without its tag, which is a spare again.
string receiver              # Who it was handed over to.
bool due                     # Its stop has begun, so it should leave.
