"""What happens in a chat: recording posts, reconciling answers, commands and wording."""
