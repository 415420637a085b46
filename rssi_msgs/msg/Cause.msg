# Why a warning, alarm or fault was raised.

# Where the package is
string OUTSIDE="outside"
string SHIELDED="shielded"
string DOUBTFUL="doubtful"
string HANDLED="handled"
string UNKNOWN_PLACE="unknown_place"
string NOT_ARMED="not_armed"
string RELEASE_ENDING="release_ending"
string OVERDUE="overdue"
string MISSING="missing"
string MANIFEST_MISMATCH="manifest_mismatch"
string LEFT_ABOARD="left_aboard"

# Its tag
string SILENT="silent"
string NOT_RETURNED="not_returned"
string SEAL_BROKEN="seal_broken"
string LOW_BATTERY="low_battery"
string FROZEN_READINGS="frozen_readings"
string REBOOTED="rebooted"
string FIRMWARE_MISMATCH="firmware_mismatch"

# Anchors and links
string ANCHOR_LOST="anchor_lost"
string ANCHOR_FORGED="anchor_forged"
string AUTHENTICATION_FAILED="authentication_failed"
string STREAM_DELAYED="stream_delayed"
string BAD_DATA="bad_data"

# The vehicle computer
string MONITORING_LOST="monitoring_lost"
string MODEL_MISMATCH="model_mismatch"
string BAD_VEHICLE_FILE="bad_vehicle_file"
string STORAGE_FAILED="storage_failed"
string JOURNAL_DAMAGED="journal_damaged"
string NODE_LOST="node_lost"
string OUTPUT_FAILED="output_failed"
string EDIT_PENDING="edit_pending"
string FILE_DAMAGED="file_damaged"
string NETWORK_EXPOSED="network_exposed"
string CLOCK_WRONG="clock_wrong"

# Other sensors
string INPUT_STALE="input_stale"
string EXTERNAL="external"

# What a SensorReport can raise
string OFF_ROUTE="off_route"
string UNPLANNED_HALT="unplanned_halt"
string DOOR_AWAY_FROM_STOP="door_away_from_stop"
string WRONG_DELIVERY_PLACE="wrong_delivery_place"
string FIX_LOST="fix_lost"
string MOVED_WHILE_PARKED="moved_while_parked"
string DOOR_WHILE_PARKED="door_while_parked"
string DOSE_FELL="dose_fell"
string DOSE_CHANGED="dose_changed"
string DOSE_ROSE="dose_rose"
string TOO_HOT="too_hot"
string TOO_COLD="too_cold"
string SENSOR_FAILED="sensor_failed"
string SENSOR_LIMIT="sensor_limit"

string name     # One of the constants above; empty for none.
string subject  # The anchor, board, input or node concerned, where the cause has one.
