# The whole state of one vehicle. Published on change and each second; reliable, transient-local.

std_msgs/Header header
string vehicle
string shipment
float64 steady_s         # The last Stream.steady_s that this state takes into account.

Level level              # The highest of the packages' levels and of `conditions`.
bool secure              # As on the `secure` topic.
bool sounding            # True while any alarm is unacknowledged.

PackageState[] packages
Condition[] conditions   # Warnings and alarms of the vehicle as a whole, such as another sensor's.
Condition[] faults       # Faults of the vehicle as a whole, such as a lost anchor or a full disk.

# The newest record of the journal. A copy kept off the vehicle shows later edits.
uint64 journal_sequence
string journal_hash

# Empty exactly when `secure` is true. Each reason stands once, most urgent first. It is one of:
# - the Cause name of a standing alarm or warning;
# - "missing", "waiting", "released" or "signed_off": a listed package has that custody;
# - "unconfirmed": a guarded package has not been confirmed inside yet;
# - "empty": no package is aboard;
# - "stopped": the detector is shutting down.
string[] why_not_secure

# How far the shipment has come. The topic `shipment` has its stops and describes its packages.
string shipment_id
bool shipment_open      # True from a shipment's start until it is closed.
string stop             # The one that has begun and not ended, if any.
string next_stop        # The one that `begin_stop` would begin, if any.
string[] visited_stops  # Those that have ended.
string on_duty          # The operator who loaded the shipment, or last took over the shift.

# The vehicle itself.
Position position
bool parked                 # True from `park` until `unpark`.
Position parked_position    # Where it was parked.
float32 detour_remaining_s  # Of an approved detour; 0 without one.
SensorReport[] sensors      # The newest report of each sensor that is running, without its header.
