"""Telegram: updates in, answers out, and the reader of Telegram Desktop's exports."""
