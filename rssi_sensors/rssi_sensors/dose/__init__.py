"""Whether the sources are still aboard and shielded, by the count rate of a radiation counter."""
