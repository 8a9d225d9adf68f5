"""For working on dejalink. Nothing here is installed with it."""
