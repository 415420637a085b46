"""The siren, which sounds on an alarm and when the heartbeat stops."""
