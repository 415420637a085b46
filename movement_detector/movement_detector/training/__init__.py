"""Learning a model from a survey. This needs PyTorch, so no running node imports it."""
