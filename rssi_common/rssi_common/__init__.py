"""What every node shares: the vehicle file, QoS profiles, the entry point and health."""
