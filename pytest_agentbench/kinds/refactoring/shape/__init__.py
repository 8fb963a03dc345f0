"""Assertions on the form of the refactored code."""
