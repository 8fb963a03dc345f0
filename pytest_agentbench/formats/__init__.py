"""Formats that users already have: importing cases, and exporting what a run left."""
