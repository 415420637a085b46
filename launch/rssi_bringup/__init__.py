"""Starting a vehicle: the checks before the start, the processes, and their supervisor."""
