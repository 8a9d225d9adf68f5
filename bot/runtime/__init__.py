"""What keeps the process going, whatever it is working on."""
