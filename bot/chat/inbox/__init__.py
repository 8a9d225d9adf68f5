"""The one place through which every event passes: it is accepted, waits its turn, and is handled."""
