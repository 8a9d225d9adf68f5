"""The answer to a post. Its parts stand on one line, with dots between them."""

from bot.wording.phrases import counted, phrase

# Translators: Why the bot answered. Two or three words, right after the cleaned link.
TRACKERS_REMOVED = phrase("trackers removed")
# Translators: Why the bot answered: the link was from a service such as bit.ly.
SHORT_LINK_EXPANDED = phrase("short link expanded")
# Translators: Why the bot answered: the link was wrapped in another site's redirect.
REDIRECT_REMOVED = phrase("redirect removed")
# Translators: Why the bot answered: the link was to an AMP copy of the page.
AMP_REMOVED = phrase("AMP removed")
# Translators: The bot could not find out where a link from a service such as bit.ly leads.
NOT_FOLLOWED = phrase("short link not followed")
# Translators: Ends a repeat notice, after a dot. Tapping it opens the link that was posted.
OPEN_LINK = phrase("open the link")
# Translators: The answer to a post with many links. {links} lists their sites, each one tappable.
LINKS_CLEANED = phrase("Links cleaned: {links}")

# Translators: The link was not posted in this chat before.
NEW_HERE = phrase("new here")
# Translators: {post} is "Ana's post", "your post" or "an earlier post"; {age} is such as "3 hours
# ago". Word it so that {post} needs no other form than it has alone; a colon may help.
SAME_LINK = phrase("Same link as {post}, {age}")
# Translators: Another address, with the same headline. {post} is such as "Ana's post"; {age} is
# such as "3 hours ago".
SAME_HEADLINE = phrase("Same headline as {post}, {age}")
# Translators: A channel's post was forwarded again. {post} is such as "Ana's post"; {age} is such
# as "3 hours ago".
SAME_FORWARD = phrase("Same forward as {post}, {age}")

# Translators: The label of a link to an earlier message. It fills {post} in other sentences, and
# stands alone. {name} can be of any gender and script, and is never inflected.
THEIR_POST = phrase("{name}'s post")
# Translators: Fills {post}, where the earlier message is the reader's own.
YOUR_POST = phrase("your post")
# Translators: Fills {post}, where the earlier message's author has no name.
EARLIER_POST = phrase("an earlier post")
# Translators: Follows a dot, where the earlier post is in another channel or topic. {channel} is
# such as #news.
IN_CHANNEL = phrase("in {channel}")
# Translators: Follows a dot, where the earlier post is in a channel whose name is not known.
IN_ANOTHER_CHANNEL = phrase("in another channel")
# Translators: A page's headline or a menu entry, in your language's quotation marks.
QUOTED = phrase("“{text}”")
# Translators: Follows a dot, and tells how often the link was posted before this post.
POSTED_BEFORE = counted("posted {count} time before", "posted {count} times before")
# Translators: Counting stopped at {count}, which is 10 or more.
POSTED_MANY_BEFORE = phrase("posted {count}+ times before")
# Translators: Ends /check on a post whose link others posted later. {posts} is a list such as
# "Ben's post, your post".
POSTED_SINCE = phrase("Posted again since: {posts}")

# Translators: The last line, where more links did not fit into the message.
AND_MORE = counted("… and {count} more", "… and {count} more")
# Translators: {count} is 50.
LINKS_SKIPPED = phrase("Only the first {count} links of a message are read.")
# Translators: Takes the place of an answer that the bot may no longer delete.
ANSWER_REMOVED = phrase("Answer removed.")
# Translators: Heads a member's message that the bot posted again, with its links cleaned. {name} is
# never inflected.
BYLINE = phrase("From {name}, with clean links:")
# Translators: Fills {name} in "From {name}, with clean links:", for an author who has no name.
SOMEONE = phrase("someone")
