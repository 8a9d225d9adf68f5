"""/stories."""

from bot.wording.phrases import counted, phrase

# Translators: The parts of the shelf's heading, which stand on one line with dots between them.
NO_STORIES = phrase("No stories")
STORIES = counted("{count} story", "{count} stories")
MATCHING = phrase("matching “{words}”")
# Translators: {period} is as it is typed, such as 7d.
IN_THE_LAST = phrase("in the last {period}")
IN_THE_LATEST = phrase("in the latest {count} links")

POSTED = counted("posted {count} time", "posted {count} times")
# Translators: {sites} lists the sites through which a story was posted.
VIA = phrase("via {sites}")
PAGE = phrase("Page {number} of {pages}")
# Translators: A button.
OLDER = phrase("Older")
# Translators: A button.
NEWER = phrase("Newer")
