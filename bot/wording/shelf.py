"""/stories: a heading, then for each story its title, link, summary and origin, then the page."""

from bot.wording.phrases import counted, phrase

# Translators: The start of the shelf's heading. Its parts stand on one line, with dots between.
NO_STORIES = phrase("No stories")
# Translators: The start of the shelf's heading. A story is an article or other page, counted once.
STORIES = counted("{count} story", "{count} stories")
# Translators: A part of the heading. {words} is what was searched for, in quotation marks.
MATCHING = phrase("matching {words}")
# Translators: A part of the heading. {period} is as it is typed, such as 24h, 7d or 4w.
IN_THE_LAST = phrase("in the last {period}")
# Translators: A part of the heading, where older links were not looked at.
IN_THE_LATEST = counted("in the latest {count} link", "in the latest {count} links")
# Translators: The end of the heading of /stories top.
MOST_POSTED_FIRST = phrase("most posted first")

# Translators: Under a story, after its first post and its age.
POSTED = counted("posted {count} time", "posted {count} times")
# Translators: Under a story. {sites} lists the sites through which it was posted.
VIA = phrase("via {sites}")
# Translators: The last line of the shelf.
PAGE = phrase("Page {number} of {pages}")
# Translators: A button that turns to older stories.
OLDER = phrase("Older")
# Translators: A button that turns to newer stories.
NEWER = phrase("Newer")
# Translators: A button that turns a page back in /stories top.
PREVIOUS = phrase("Previous")
# Translators: A button that turns a page on in /stories top.
NEXT = phrase("Next")

# Translators: A tick box on the shelf's web page.
SHOW_PICTURES = phrase("Show pictures")
# Translators: Under "Show pictures".
PICTURES_TELL = phrase("They load from their own sites, which see your IP address.")

# Translators: The start of the heading of a digest, which lists a day's most posted stories.
DAILY_DIGEST = phrase("Daily digest")
# Translators: The start of the heading of a digest, which lists a week's most posted stories.
WEEKLY_DIGEST = phrase("Weekly digest")
# Translators: Stands after "digest off" and a dot, and says what that does.
DIGEST_OFF = phrase("I post no digest")
# Translators: Stands after "digest daily" and a dot, and says what that does.
DIGEST_DAILY = phrase("I post each day's top stories")
# Translators: Stands after "digest weekly" and a dot, and says what that does.
DIGEST_WEEKLY = phrase("I post each week's top stories")
# Translators: Said when a digest is chosen. {command} has a day, a time and a time zone.
DIGEST_TIME = phrase(
    "Unless you name a time, it comes at 18:00 UTC, and a weekly one on Sunday. For example: "
    "{command}"
)
