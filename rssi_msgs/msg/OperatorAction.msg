# What an operator did, without the credential, so that a bag can replay it.
# A live detector only publishes these. It never obeys them.

string ARM="arm"
string DISARM="disarm"
string ACKNOWLEDGE="acknowledge"
string AUTHORIZE_REMOVAL="authorize_removal"
string DECLARE_MISSING="declare_missing"
string RECOVER="recover"
string REPLACE_TAG="replace_tag"
string APPROVE_EDITS="approve_edits"
string LOAD_SHIPMENT="load_shipment"
string PICK_UP="pick_up"
string UNLIST="unlist"
string PAIR_TAG="pair_tag"
string BEGIN_STOP="begin_stop"
string END_STOP="end_stop"
string HAND_OVER="hand_over"
string CHANGE_SHIFT="change_shift"
string CLOSE_SHIPMENT="close_shipment"
string DECLARE_FALSE_ALARM="declare_false_alarm"
string PARK="park"
string UNPARK="unpark"
string APPROVE_DETOUR="approve_detour"

std_msgs/Header header
float64 steady_s     # The last Stream.steady_s that the detector had seen.

string kind          # One of the constants above.
string operator_name
string[] packages    # Empty for all.
float32 duration_s   # Of a release.
bool delivered
string reason
bool tag_removed     # As in Disarm.srv.
string tag           # The new one, for REPLACE_TAG and PAIR_TAG.
bool untagged        # As in PairTag.srv.
string stop
string receiver
bool undo
Shipment shipment    # For LOAD_SHIPMENT and PICK_UP.
