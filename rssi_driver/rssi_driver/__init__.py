"""Receives the tags' rounds over TCP and serial links, and publishes them as scans."""
