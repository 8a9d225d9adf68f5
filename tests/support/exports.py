"""Chat histories as the platforms' export tools write them. A message is (id, seconds, text)."""

import json
from datetime import UTC, datetime

SUPERGROUPS = -1_000_000_000_000


def _listing(head, messages, out):
    """Streams, so that a million messages need no memory."""
    out.write(json.dumps(head, ensure_ascii=False)[:-1] + ',\n "messages": [')
    for number, message in enumerate(messages):
        out.write(",\n" * (number > 0) + json.dumps(message, ensure_ascii=False))
    out.write("\n]}\n")


def write_telegram(out, chat_id, messages):
    def message(number, at, text):
        parts = [
            {"type": "link" if word.startswith("http") else "plain", "text": word}
            for word in text.partition(" ")
        ]
        return {
            "id": number,
            "type": "message",
            "date": datetime.fromtimestamp(at).isoformat(timespec="seconds"),
            "date_unixtime": str(int(at)),
            "from": "Аня",
            "from_id": "user7",
            "text": parts,
            "text_entities": parts,
        }

    head = {"name": "Гавань", "type": "private_supergroup", "id": SUPERGROUPS - chat_id}
    _listing(head, (message(*each) for each in messages), out)


def write_discord(out, guild_id, channel_id, messages):
    def message(number, at, text):
        return {
            "id": str(number),
            "type": "Default",
            "timestamp": datetime.fromtimestamp(at, UTC).isoformat(),
            "content": text,
            "author": {"id": "7", "name": "anya", "nickname": "Аня", "isBot": False},
            "embeds": [],
        }

    head = {
        "guild": {"id": str(guild_id), "name": "Гавань"},
        "channel": {"id": str(channel_id), "type": "GuildTextChat", "name": "general"},
    }
    _listing(head, (message(*each) for each in messages), out)
