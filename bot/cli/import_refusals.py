"""Says why a file cannot be imported: what it is instead, or what is wrong with it."""

import re
import zipfile
import zlib

import ijson

from bot.errors import UserError

UNREADABLE = (UserError, OSError, ijson.JSONError, UnicodeError, zipfile.BadZipFile, zlib.error)

_READ = "Telegram Desktop's result.json, DiscordChatExporter's JSON or dejalink's JSON Lines"
_AS_JSON = "Export again, and choose JSON as the format."
_ONLY = f"Only {_READ} can be imported."
# How other files begin, in the order in which they are tried.
_OTHER_FILES = (
    (rb"\s*\Z", "it is empty. Export it again."),
    (rb"\xff\xfe|\xfe\xff|\0?[{<\"]\0", "it is UTF-16 text. Save it as UTF-8."),
    (rb"\x1f\x8b", "it is compressed with gzip. Unpack it, or pipe it in with - as the file."),
    (rb"SQLite format 3", "it is a database. Set DEJALINK_DATABASE_URL to it and export it."),
    (rb"\s*<", f"it is an HTML export. {_AS_JSON}"),
    (rb"=+\r?\nGuild: ", f"it is DiscordChatExporter's plain text. {_AS_JSON}"),
    (rb'"?AuthorID"?[,;\t]', f"it is DiscordChatExporter's CSV. {_AS_JSON}"),
    (
        rb'"?channel"?[,;\t]"?message_id',
        "it is dejalink's CSV, which cannot be restored. Export with --format jsonl.",
    ),
    (
        rb"(\xe2\x80\x8e)?\[?\d{1,4}[./-]\d\d?[./-]\d{1,4},? \d\d?[:.]\d\d",
        f"it is a WhatsApp export. {_ONLY}",
    ),
    (
        rb'(?s)\s*[{[].*"(origin_server_ts|room_creator)"',
        f"it is an export from Element. {_ONLY}",
    ),
    (rb'(?s)\s*\[.*"(ts|team_id|is_general)"', f"it is a Slack export. {_ONLY}"),
    (
        rb'\s*\{[^\n{]*"type"\s*:\s*"(channel|post|mark|note)"',
        "it is a part of dejalink's export, without its first line. Import the whole file.",
    ),
    (rb"\s*[{[]", f"it is JSON, but is not {_READ}, or too little of it is there to tell."),
    (rb"", f"it is not JSON. {_ONLY}"),
)


def what_it_is(head: bytes) -> str:
    """For the start of a file that no reader recognised."""
    return next(said for start, said in _OTHER_FILES if re.match(start, head))


def what_went_wrong(error: Exception) -> str:
    """For one of `UNREADABLE`. The parser's own message quotes the file, so it is not shown."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.strerror or 'it cannot be read'}."
    if isinstance(error, zipfile.BadZipFile | zlib.error):
        return "the zip is cut off or damaged. Make it again."
    if isinstance(error, UnicodeError) or "invalid bytes in UTF8" in str(error):
        return "it is not UTF-8 text throughout. Save it as UTF-8, or export it again."
    if "premature EOF" in str(error) or "Incomplete JSON" in str(error):
        return "it is cut off. Export it again; what came before the cut is kept."
    return "its JSON is damaged, or was edited. Export it again; what came before is kept."
