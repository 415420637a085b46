# One change. It is in the journal before it is published, unless the disk has failed.

string RAISED="raised"              # A warning, alarm or fault began.
string CLEARED="cleared"
string ACKNOWLEDGED="acknowledged"
string LISTED="listed"              # A package joined the manifest; `detail` describes it.
string UNLISTED="unlisted"
string ARMED="armed"
string RELEASED="released"
string RELEASE_ENDED="release_ended"
string SIGNED_OFF="signed_off"      # An operator allowed it to leave for good.
string DELIVERED="delivered"        # It has left, after being signed off.
string TAG_REMOVED="tag_removed"    # An operator said that its tag was taken off and kept.
string TAG_REPLACED="tag_replaced"  # `tag` is the new one; `detail` names the old one.
string MISSING="missing"            # An operator declared it missing.
string RECOVERED="recovered"        # An operator declared a missing package found.
string EDIT_APPLIED="edit_applied"  # An edit of the vehicle's files came into use.
string SIREN_TESTED="siren_tested"
string REFUSED="refused"            # A request with a wrong credential.
string DOOR_OPENED="door_opened"
string DOOR_SHUT="door_shut"
string MODEL_LOADED="model_loaded"  # `detail` has its SHA-256.
string STARTED="started"
string MONITORING="monitoring"      # The first scans since STARTED have arrived.
string STOPPED="stopped"
string GAP="gap"                    # Nothing was monitored for the `duration_s` before this.

std_msgs/Header header
string id            # Unique: use it to drop repeats.
uint64 sequence      # Its number in the journal, from 1.
string hash          # Of its journal record, which covers all earlier ones.
float64 steady_s     # When it happened, on the clock of Stream.steady_s.

string kind          # One of the constants above.
string vehicle
string shipment
string package       # Empty for the vehicle as a whole.
string tag           # The one on that package.
Level level          # UNKNOWN unless RAISED, CLEARED or ACKNOWLEDGED.
Cause cause
string operator_name # Empty if nobody asked for it.
string detail        # For people.
float32 duration_s   # Of a GAP, a RELEASED or a SIGNED_OFF.
Position position

# When and where the package was last confirmed inside. A zero time means never.
builtin_interfaces/Time last_inside
Position last_inside_position
