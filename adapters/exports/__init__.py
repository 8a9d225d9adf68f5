"""Readers of the files that other programs export a chat to. They load no platform's library."""
