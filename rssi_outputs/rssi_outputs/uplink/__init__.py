"""The node that tells a control centre, over MQTT."""
