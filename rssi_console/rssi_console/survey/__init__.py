"""The guided survey, from the first reading to the commissioning report."""
