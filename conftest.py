"""Turns on pytester for the suite in `tests/`."""

pytest_plugins = ["pytester"]
