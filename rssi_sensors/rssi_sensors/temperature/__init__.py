"""Whether the cargo box is within its limits of temperature."""
