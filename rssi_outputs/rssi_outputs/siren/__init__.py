"""The node that sounds a siren on an alarm, and when the heartbeat stops."""
