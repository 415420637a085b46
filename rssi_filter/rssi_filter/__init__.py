"""Smooths each tag's readings with a Gaussian filter over a sliding window."""
