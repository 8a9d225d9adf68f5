"""/settings. A setting's name and values are typed, and so stay in English."""

from bot.wording.phrases import phrase

# Translators: The heading of the settings.
FOR_CHAT = phrase("Settings for this chat")
# Translators: The heading of the settings, in Discord.
FOR_CHANNEL = phrase("Settings for this channel and its threads")
# Translators: The heading of the settings, in a Discord thread or a Telegram topic.
FOR_THREAD = phrase("Settings for this thread or topic")
# Translators: The heading of the settings, for all of a server's channels.
FOR_SERVER = phrase("Settings for the whole server")
SAVED = phrase("Saved.")
# Translators: Follows a value that nobody has changed.
BY_DEFAULT = phrase("(default)")
# Translators: Follows a value that comes from the server, the group or the thread's channel.
INHERITED = phrase("(inherited)")
# Translators: {command} is such as /settings mode repeats.
HOW_TO_CHANGE = phrase("Admins change one like this: {command}")
# Translators: A button that returns to the list of settings.
BACK = phrase("Back")
# Translators: A button that shows the settings of the whole server.
SHOW_SERVER = phrase("Whole server")
# Translators: A button that returns from the server's settings.
SHOW_CHANNEL = phrase("This channel")
# Translators: A button that removes the settings from the screen.
CLOSE = phrase("Close")

# Translators: The slots are the three names below, or the commands that choose them.
PRESETS = phrase(
    "Admins can choose {normal}, {quiet} (only reactions to repeats, and a weekly digest) or "
    "{private} (only cleaning, and no visits)."
)

# Translators: The buttons' labels, by what they type: a preset, a setting, or a setting's value.
# Two or three stand side by side on a phone, so keep them short.
LABELS = {
    "normal": phrase("Normal"),
    "quiet": phrase("Quiet"),
    "private": phrase("Private"),
    "mode": phrase("When I answer"),
    "auto": phrase("When useful"),
    "always": phrase("Every link"),
    "repeats": phrase("Only repeats"),
    "clean": phrase("Only cleaning"),
    "notice": phrase("Reply or react"),
    "reply": phrase("Reply"),
    "react": phrase("React"),
    "window": phrase("How far back"),
    "24h": phrase("A day"),
    "7d": phrase("A week"),
    "30d": phrase("A month"),
    "52w": phrase("A year"),
    "forever": phrase("No limit"),
    "scope": phrase("Where to compare"),
    "channel": phrase("Only here"),
    "server": phrase("Across channels"),
    "headlines": phrase("Match headlines"),
    "fetch": phrase("Visit links"),
    "bots": phrase("Bots' links"),
    "record": phrase("Only count"),
    "answer": phrase("Answer too"),
    "skip": phrase("Skip"),
    "original": phrase("Members' posts"),
    "keep": phrase("Leave alone"),
    "no-preview": phrase("Hide preview"),
    "replace": phrase("Repost clean"),
    "digest": phrase("Digest"),
    "daily": phrase("Daily"),
    "weekly": phrase("Weekly"),
    "language": phrase("Language"),
    "ignore": phrase("Ignored sites"),
    "on": phrase("On"),
    "off": phrase("Off"),
    "default": phrase("Reset"),
}

ONLY_ADMINS = phrase("Only an admin can change these settings.")
# Translators: {names} is a list such as "mode, window and fetch".
NO_SUCH_SETTING = phrase("There is no such setting. The settings are {names}.")
# Translators: {name} is a setting, and {values} a list such as "on, off or default".
CAN_BE = phrase("{name} can be {values}.")
# Translators: {setting} is such as "original replace".
NOT_ON_THIS_PLATFORM = phrase("{setting} is not possible on this platform.")

# Translators: Stands after "mode auto" and a dot, and says what that does. A "repeat" is a link or
# story that was posted before.
MODE_AUTO = phrase("I answer when I cleaned a link or found a repeat")
# Translators: Stands after "mode always" and a dot, and says what that does.
MODE_ALWAYS = phrase("I answer every link")
# Translators: Stands after "mode repeats" and a dot, and says what that does.
MODE_REPEATS = phrase("I answer only repeats")
# Translators: Stands after "mode clean" and a dot, and says what that does.
MODE_CLEAN = phrase("I clean links, and never mention repeats")
# Translators: Stands after "mode off" and a dot, and says what that does.
MODE_OFF = phrase("I store nothing and answer nothing")
# Translators: Stands after "notice reply" and a dot, and says what that does.
NOTICE_REPLY = phrase("a repeat gets a reply")
# Translators: Stands after "notice react" and a dot, and says what that does. The reaction is an
# emoji.
NOTICE_REACT = phrase("a repeat gets only a reaction, if I have nothing else to say")
# Translators: Stands after "window 30d" and a dot, and says what that does.
WINDOW = phrase("how far back a repeat counts")
# Translators: Stands after "scope channel" and a dot, and says what that does.
SCOPE_CHANNEL = phrase("repeats count within each channel, thread or topic")
# Translators: Stands after "scope server" and a dot, and says what that does.
SCOPE_SERVER = phrase("repeats also count across channels, if everyone here can read them")
# Translators: Stands after "headlines on" and a dot, and says what that does.
HEADLINES_ON = phrase("the same headline makes a repeat too")
# Translators: Stands after "headlines off" and a dot, and says what that does.
HEADLINES_OFF = phrase("only the same link makes a repeat")
# Translators: Stands after "fetch on" and a dot, and says what that does.
FETCH_ON = phrase("I read pages and follow short links")
# Translators: Stands after "fetch off" and a dot, and says what that does.
FETCH_OFF = phrase("I visit no links")
# Translators: Stands after "bots record" and a dot, and says what that does.
BOTS_RECORD = phrase("bots' links count, and get no answer")
# Translators: Stands after "bots answer" and a dot, and says what that does.
BOTS_ANSWER = phrase("bots' links count, and are answered")
# Translators: Stands after "bots skip" and a dot, and says what that does.
BOTS_SKIP = phrase("bots' links don't count")
# Translators: Stands after "original keep" and a dot, and says what that does.
ORIGINAL_KEEP = phrase("I leave members' posts as they are")
# Translators: Stands after "original no-preview" and a dot, and says what that does.
ORIGINAL_NO_PREVIEW = phrase("I hide a tracked link's preview, and show the clean link's")
# Translators: Stands after "original replace" and a dot, and says what that does.
ORIGINAL_REPLACE = phrase("I repost a message with clean links, and delete the original")
# Translators: Stands after "language en" and a dot, and says what that does.
LANGUAGE = phrase("the language I answer in")

# Translators: Said when "notice react" is chosen.
REACT_NEEDS = phrase("Where I may not add reactions, I reply.")
# Translators: Said when "original no-preview" is chosen. Name the permissions as Discord does.
NO_PREVIEW_NEEDS = phrase("For this I need the Manage Messages and Embed Links permissions.")
# Translators: Said when "original replace" is chosen. {command} is /forget.
REPLACE_NEEDS = phrase(
    "For this I need permission to delete messages. Authors can't edit my repost, but can remove "
    "it with {command}. Pictures, forwards and long messages get the usual answer."
)
NOT_ALLOWED_YET = phrase("I don't have that permission here yet.")

# Translators: Stands after "ignore" and a dot, where the list of ignored sites is empty.
IGNORING_NOTHING = phrase("no sites")
# Translators: {command} is such as /settings ignore example.com t.me/name.
HOW_TO_IGNORE = phrase("To have me skip a site, or links that start a certain way: {command}")
# Translators: {command} is such as /settings unignore example.com.
HOW_TO_UNIGNORE = phrase("To undo that: {command}")
# Translators: {text} is what an admin typed.
NOT_A_SITE = phrase("{text} is not a domain name or the start of a link.")
NOT_IGNORED = phrase("{site} is not ignored here.")
# Translators: {count} is 200.
TOO_MANY_IGNORED = phrase("The list is full: it holds at most {count} entries.")
