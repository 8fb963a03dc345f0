"""Conducting trials: sessions, retries, grading, and the run's controller."""
