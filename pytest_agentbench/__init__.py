"""Experiments on coding agents, as pytest collections."""
