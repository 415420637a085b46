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

std_msgs/Header header
float64 steady_s     # The last Stream.steady_s that the detector had seen.

string kind          # One of the constants above.
string operator_name
string[] packages    # Empty for all.
float32 duration_s   # Of a release.
bool delivered
string reason
bool tag_removed     # As in Disarm.srv.
string tag           # The new one, for REPLACE_TAG.
