"""The back office of a bike hire scheme."""
