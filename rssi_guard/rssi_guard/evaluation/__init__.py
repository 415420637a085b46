"""How well a survey can be classified, and how well a model guards recorded shipments."""
