"""Discord: events in, answers out, and DiscordChatExporter's files."""
