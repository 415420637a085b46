"""What people touch: the command, cab console, recorder, reports and uplink."""
