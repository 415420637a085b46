"""Our detector beside other methods, on the same simulated shipments."""
