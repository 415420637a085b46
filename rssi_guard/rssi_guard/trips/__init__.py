"""Learning from recorded trips: reading and labelling them, and comparing two models on them."""
