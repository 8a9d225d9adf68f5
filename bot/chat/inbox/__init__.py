"""The one place through which every event passes: it is accepted, and handled in its turn."""
