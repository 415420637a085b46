"""Get a vehicle file started, and each board from its box into it."""
