"""Tables as people save them. Unlike the rest of rssi_common, these modules load polars."""
