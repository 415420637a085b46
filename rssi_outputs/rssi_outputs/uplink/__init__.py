"""The uplink, which sends the state and the events to a control centre over MQTT."""
