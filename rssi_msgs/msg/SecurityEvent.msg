# One change. It is in the journal before it is published, unless the disk has failed.

string RAISED="raised"              # A warning, alarm or fault began.
string CLEARED="cleared"
string ACKNOWLEDGED="acknowledged"
string LISTED="listed"              # A package joined the manifest; `data` is the package.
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

string SHIPMENT_STARTED="shipment_started"      # `data` is the shipment, without its packages.
string SHIPMENT_UPDATED="shipment_updated"      # The same, after a change.
string SHIPMENT_CLOSED="shipment_closed"        # The same, at its end.
string PACKAGE_UPDATED="package_updated"        # `data` is the package, after a change.
string PICKED_UP="picked_up"                    # It follows LISTED.
string UNTAGGED="untagged"                      # It travels without a tag, so it is not guarded.
string STOP_BEGUN="stop_begun"
string STOP_ENDED="stop_ended"
string STOP_CANCELLED="stop_cancelled"          # It was begun by mistake.
string KEPT_ABOARD="kept_aboard"                # An operator said why it did not leave at its stop.
string RECEIVER_CORRECTED="receiver_corrected"  # Of a package that is delivered.
string SHIFT_CHANGED="shift_changed"            # `operator_name` has taken over.
string FALSE_ALARM="false_alarm"                # An operator declared the alarm `alarm_id` false.
string FALSE_ALARM_WITHDRAWN="false_alarm_withdrawn"

string PARKED="parked"                    # The crew has left. `position` is where.
string UNPARKED="unparked"
string DETOUR_APPROVED="detour_approved"  # For `duration_s`.
string DETOUR_ENDED="detour_ended"        # An operator ended it early.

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
Level level          # UNKNOWN unless it is about a warning, an alarm or a fault.
Cause cause
string operator_name # Empty if nobody asked for it.
string detail        # For people.
float32 duration_s   # Of a GAP, a RELEASED or a SIGNED_OFF.
Position position

# When and where the package was last confirmed inside. A zero time means never.
builtin_interfaces/Time last_inside
Position last_inside_position

string shipment_id   # Never reused, unlike the name in `shipment`.
string stop          # The stop that it happened at, if any.
string receiver      # Of SIGNED_OFF, DELIVERED and RECEIVER_CORRECTED.
string alarm_id      # The `id` of the RAISED event that FALSE_ALARM or its withdrawal is about.
string data          # As JSON, with the fields of Shipment.msg or Package.msg. Most kinds have none.
