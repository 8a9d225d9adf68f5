"""The commands' descriptions and replies, except those of /settings and /stories."""

from bot.wording.phrases import counted, phrase

# The menus

# Translators: Describes /check in the command menu and in /help. At most 100 characters.
ABOUT_CHECK = phrase("Clean a link and see if it was posted here")
# Translators: Describes /stories in the command menu and in /help. At most 100 characters. A story
# is an article, a video or any other page, by whatever links it was posted.
ABOUT_STORIES = phrase("The stories posted here, each once")
# Translators: Describes /settings in the command menu and in /help. At most 100 characters.
ABOUT_SETTINGS = phrase("Show or change settings")
# Translators: Describes /forget in the command menu and in /help. At most 100 characters.
ABOUT_FORGET = phrase("Erase what is stored")
# Translators: Describes /backfill in the command menu and in /help. At most 100 characters.
ABOUT_BACKFILL = phrase("Read earlier posts, to know their links (admins)")
# Translators: Describes /help in the command menu and in /help. At most 100 characters.
ABOUT_HELP = phrase("What this bot does and stores")
# Translators: An entry in a message's context menu: at most 32 characters.
MENU_CHECK = phrase("Was this posted before?")
# Translators: An entry in a message's context menu: at most 32 characters.
MENU_CLEAN = phrase("Clean links")
# Translators: An entry in a message's context menu: at most 32 characters.
MENU_FORGET = phrase("Forget this post")
# Translators: Describes a field of /check in Discord. At most 100 characters.
OPTION_LINK = phrase("The link to look up")
# Translators: Describes a field of /stories in Discord. At most 100 characters.
OPTION_PERIOD = phrase("How far back to look")
# Translators: Describes a field of /stories in Discord. At most 100 characters.
OPTION_WORDS = phrase("Words from a title or a summary, a site, or a name")
# Translators: Describes a field of /stories in Discord. At most 100 characters.
OPTION_TOP = phrase("The most posted first")
# Translators: Describes a field of /settings in Discord. At most 100 characters.
OPTION_NAME = phrase("The setting to change")
# Translators: Describes a field of /settings in Discord. At most 100 characters.
OPTION_VALUE = phrase("Its new value")
# Translators: Describes a field of /settings and /backfill in Discord. At most 100 characters.
OPTION_SERVER = phrase("The whole server, not just this channel")
# Translators: Describes a field of /forget in Discord. At most 100 characters. Keep "me", "me
# always", "me resume", "channel" and "author" in English: they are typed.
OPTION_WHAT = phrase("me, me always, me resume, channel, author @…, example.com, or a link")

# Any command

FAILED = phrase("That did not work. Please try again.")
# Translators: {count} is 30.
TOO_MANY = phrase("That's over {count} commands a minute. Please wait a little.")
NO_SUCH_COMMAND = phrase("I don't know that command.")
# Translators: {command} is the one most like what was typed, such as /check.
DID_YOU_MEAN = phrase("Did you mean {command}?")
BUSY = phrase("I'm busy with other commands here. Please try again in a moment.")
OUT_OF_DATE = phrase("This button is out of date. Type the command again.")
# Translators: A button.
CANCEL = phrase("Cancel")

# /check

# Translators: {command} is /check.
CHECK_USAGE = phrase("Send {command} followed by a link, or in reply to a post.")
# Translators: {example} is an address. Put no punctuation after it.
NOT_A_LINK = phrase("I can't use that link. A link looks like {example}")
# Translators: {count} is 8,192.
LINK_TOO_LONG = phrase("I can't use that link: it is longer than {count} characters.")
# Translators: The key is a secret code that gives access, like a password.
SECRET_LINK = phrase("That link holds a password or a key, so I don't open, keep or show it.")
NO_LINKS = phrase("That message has no links.")
# Translators: The link has no trackers.
NOTHING_TO_REMOVE = phrase("Nothing to remove.")
# Translators: {parts} is a list such as "fbclid (tracker), bit.ly (redirect)".
REMOVED = phrase("Removed: {parts}")
# Translators: {name} is a part of a link that tells who shared it, or where.
A_TRACKER = phrase("{name} (tracker)")
# Translators: {name} is a site that only passed the visitor on.
A_REDIRECT = phrase("{name} (redirect)")
# Translators: {name} is what made the link an AMP copy of the page.
AN_AMP_PART = phrase("{name} (AMP)")
NOT_POSTED = phrase("Not posted here before.")
# Translators: In /check and /settings, with "scope server".
SOME_LEFT_OUT = phrase("I leave out any channel that even one member or role here cannot read.")
# Translators: A list of the earlier posts follows.
POSTED = counted("Posted {count} time before:", "Posted {count} times before:")
# Translators: Counting stopped at {count}, which is 10 or more.
POSTED_MANY = phrase("Posted {count}+ times before:")

# /forget

# Translators: Stands after "/forget" and a dot, and says what that does.
FORGET_BY_REPLY = phrase("in reply to your post or my answer, erases what I stored of it")
# Translators: Stands after the menu entry "Forget this post". "Apps" is Discord's name.
FORGET_BY_MENU = phrase("in your post's Apps menu, erases what I stored of it")
# Translators: Stands after "/forget me" and a dot, and says what that does.
FORGET_ME = phrase("erases all that I stored of your posts in this chat or server")
# Translators: Stands after "/forget me always" and a dot, and says what that does. "That" is
# erasing your posts, from the line above.
FORGET_ME_ALWAYS = phrase("does that, and stores no more of them")
# Translators: Stands after "/forget me resume" and a dot, and says what that does. "Them" is your
# posts.
FORGET_ME_RESUME = phrase("lets me store them again")
# Translators: Stands after "/forget LINK" and a dot, and says what that does.
FORGET_LINK = phrase("moderators: erases one link here")
# Translators: Stands after "/forget example.com" and a dot, and says what that does.
FORGET_SITE = phrase("moderators: erases all that I stored of links to that site")
# Translators: Stands after "/forget author" and a dot, and says what that does.
FORGET_AUTHOR = phrase("moderators: in reply to a post, erases all that I stored from its author")
# Translators: Stands after "/forget author @…" and a dot, and says what that does.
FORGET_MEMBER = phrase("moderators: erases all that I stored of that member's posts")
# Translators: Stands after "/forget channel" and a dot, and says what that does.
FORGET_CHANNEL = phrase("moderators: erases all that I stored here")

# Translators: The bot erased its own record. The message itself stays in the chat.
FORGOTTEN = phrase("Forgotten.")
FORGOTTEN_YOURS = counted("Forgotten: {count} post of yours.", "Forgotten: {count} posts of yours.")
FORGOTTEN_POSTS = counted("Forgotten: {count} post.", "Forgotten: {count} posts.")
FORGOTTEN_LINK = counted(
    "Forgotten: that link, in {count} post.", "Forgotten: that link, in {count} posts."
)
# Translators: {command} is /forget me resume.
OPTED_OUT = phrase("I'll store no more until you send {command}.")
# Translators: {command} is /forget me resume.
OPTED_OUT_EVERYWHERE = phrase(
    "I'll store none of your posts in any chat until you send {command} in a private chat with me."
)
# Translators: It is the bot's record of them that is erased, not the messages.
CONFIRM_EVERYWHERE = phrase(
    "This erases all that I stored of your posts in every chat, for good, and I'll store no more."
)
# Translators: A button.
ERASE_EVERYWHERE = phrase("Erase in every chat")
OPTED_IN = phrase("I'll record your links from now on.")
STILL_ON_DISK = phrase("The database's files are in use, so I'll wipe the last traces a bit later.")
NOT_STORED = phrase("Nothing is stored about that message.")
# Translators: It is the bot's record of them that is erased, not the messages.
ONLY_MODERATORS = phrase("Only a moderator can erase other people's posts.")
# Translators: {name} is a member's.
POSTS_BY = phrase("Posts by {name} in the channels that you moderate: {count}.")
# Translators: {site} is a domain, such as example.com.
LINKS_TO = phrase("Links to {site} in the channels that you moderate: {count}.")
# Translators: Follows a count of posts or of links. The messages themselves stay.
CONFIRM_THOSE = phrase("This erases what I stored of them, for good.")
# Translators: A button.
ERASE_THOSE = phrase("Erase these records")
# Translators: The bot erased its own record of them.
FORGOTTEN_LINKS = phrase("Links forgotten: {count}.")
CONFIRM_ERASING = phrase("This erases all that I stored for this channel, for good.")
# Translators: {command} is /forget channel confirm.
SEND_TO_CONFIRM = phrase("To go on, send {command}.")
# Translators: A button.
ERASE_EVERYTHING = phrase("Erase everything here")
NOTHING_ERASED = phrase("Nothing was erased.")

# /backfill

ONLY_ADMINS_BACKFILL = phrase("Only an admin can have me read earlier posts.")
NO_HISTORY = phrase("This platform doesn't let bots read earlier posts.")
# Translators: {command} is /settings mode auto.
SWITCHED_OFF = phrase("I'm switched off here. An admin can send {command}.")
ALREADY_READING = phrase("I'm already reading earlier posts here.")
# Translators: All three slots are numbers. A "repeat" is a link or story that was posted before.
BACKFILLED = phrase("Done. Messages read: {messages}. Links added: {links}. Repeats: {repeats}.")
BACKFILL_CUT_SHORT = phrase(
    "I couldn't read all of it. What I read is kept; try again for the rest."
)
# Translators: What /allow does, in the menu of commands.
ABOUT_ALLOW = phrase("For the bot's owner: let it serve this chat")
