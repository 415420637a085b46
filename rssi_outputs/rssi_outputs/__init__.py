"""The outputs that take an alarm to people: the siren, the uplink and RViz markers."""
