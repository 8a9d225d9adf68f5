"""Erasing what is stored: on request, and when its time is up."""
