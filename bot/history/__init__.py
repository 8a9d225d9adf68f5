"""Stored history as a whole: importing, exporting, and rebuilding its keys."""
