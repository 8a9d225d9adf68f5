"""/settings. A setting's name and values are typed, and so stay in English."""

from bot.wording.phrases import phrase

# Translators: The heading of the settings.
FOR_CHAT = phrase("Settings for this chat")
FOR_CHANNEL = phrase("Settings for this channel and its threads")
FOR_THREAD = phrase("Settings for this thread or topic")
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

ONLY_ADMINS = phrase("Only an admin can change these settings.")
NO_SUCH_SETTING = phrase("There is no such setting. The settings are {names}.")
# Translators: {name} is a setting, and {values} a list such as "on, off or default".
CAN_BE = phrase("{name} can be {values}.")
# Translators: {setting} is such as "original replace".
NOT_ON_THIS_PLATFORM = phrase("{setting} is not possible on this platform.")

# Translators: What a value of a setting does. It stands after the value and a dot.
MODE_AUTO = phrase("I answer when I cleaned a link or found a repeat")
MODE_ALWAYS = phrase("I answer every link")
MODE_REPEATS = phrase("I answer only repeats")
MODE_CLEAN = phrase("I clean links, and never mention repeats")
MODE_OFF = phrase("I store nothing and answer nothing")
NOTICE_REPLY = phrase("a repeat gets a reply")
NOTICE_REACT = phrase("a repeat with nothing to clean gets only a reaction")
WINDOW = phrase("how far back a repeat counts")
SCOPE_CHANNEL = phrase("repeats count within each channel, thread or topic")
SCOPE_SERVER = phrase("repeats also count across channels, if everyone here can read them")
HEADLINES_ON = phrase("the same headline makes a repeat too")
HEADLINES_OFF = phrase("only the same link makes a repeat")
FETCH_ON = phrase("I read pages and follow short links")
FETCH_OFF = phrase("I visit no links")
BOTS_RECORD = phrase("bots' links count, and get no answer")
BOTS_ANSWER = phrase("bots' links count, and are answered")
BOTS_SKIP = phrase("bots' links don't count")
# Translators: "Original" is a member's post whose link the bot cleaned.
ORIGINAL_KEEP = phrase("I leave members' posts as they are")
ORIGINAL_NO_PREVIEW = phrase("I hide a tracked link's preview, and show the clean link's")
ORIGINAL_REPLACE = phrase("I repost a message with clean links, and delete the original")
LANGUAGE = phrase("the language I answer in")

# Translators: Said when a setting is turned on. Name the permissions as Discord does.
REACT_NEEDS = phrase("Where I may not add reactions, I reply.")
NO_PREVIEW_NEEDS = phrase("For this I need the Manage Messages and Embed Links permissions.")
REPLACE_NEEDS = phrase(
    "For this I need permission to delete messages. Authors can't edit my repost, but can remove "
    "it with /forget. Pictures, forwards and long messages get the usual answer."
)
NOT_ALLOWED_YET = phrase("I don't have that permission here yet.")

# Translators: Stands after "ignore" and a dot, where the list of ignored sites is empty.
IGNORING_NOTHING = phrase("no sites")
# Translators: {command} is such as /settings ignore example.com t.me/name.
HOW_TO_IGNORE = phrase("To have me skip a site, or links that start a certain way: {command}")
# Translators: {command} is such as /settings unignore example.com.
HOW_TO_UNIGNORE = phrase("To undo that: {command}")
NOT_A_SITE = phrase("{text} is not a domain name or the start of a link.")
NOT_IGNORED = phrase("{site} is not ignored here.")
# Translators: {count} is 200.
TOO_MANY_IGNORED = phrase("The list is full: it holds at most {count} entries.")
