"""Provisioning: the text of a new vehicle file, and the set-up of each board."""
