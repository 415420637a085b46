"""Sensors that guard the truck and the source."""
