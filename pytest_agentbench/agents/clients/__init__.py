"""What agents that drive a model's client have in common."""
