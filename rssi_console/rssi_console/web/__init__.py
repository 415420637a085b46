"""The cab console: a web page that the vehicle computer serves."""
