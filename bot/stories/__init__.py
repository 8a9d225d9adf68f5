"""Sameness: the keys by which two links are one story, matching, and the shelf. Pure."""
