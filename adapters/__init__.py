"""Platforms: events in, answers out. Adapters translate and deliver; they decide nothing."""
