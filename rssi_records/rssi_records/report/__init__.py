"""The report of a shipment: one HTML page, with CSV and JSON beside it."""
