"""Matrix: the client-server API, with matrix-nio for encrypted rooms."""
