"""Turn the logs and tables that people already have into a readings file."""
