"""Decides where each package is, raises alarms and keeps the journal."""
