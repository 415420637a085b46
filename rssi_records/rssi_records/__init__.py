"""A vehicle's records: the recorder, its bags, replay and reports."""
