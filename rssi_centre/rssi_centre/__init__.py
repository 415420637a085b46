"""The control centre: one page for a fleet, incidents, escalation and a copy of each journal."""
