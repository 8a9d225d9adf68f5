"""How the bot presents itself: the greeting, /help, hints, and what hinders it in a channel."""

from bot.ports import Caveat
from bot.text import Term
from bot.wording.phrases import phrase

# Translators: A tracker is a part of a link, such as ?utm_source=x, that tells who shared it. A
# story is an article, a video or any other page. The bot says "I": if you can, in a form that has
# no gender.
WHAT_I_DO = phrase("I take the trackers off links, and say when a story was already posted here.")
ONLY_TRACKERS = phrase("I take the trackers off links.")
ONLY_REPEATS = phrase("I point out stories that were already posted here.")
SILENCE = phrase("If I say nothing, the link was clean and new.")
WHAT_I_STORE = phrase(
    "I visit links and store them, with who posted them and when. I never store message text."
)
STORE_WITHOUT_VISITS = phrase(
    "I store links, with who posted them and when. I visit none, and never store message text."
)
# Translators: {forget} is /forget me always, and {help} is /help.
OPT_OUT_AND_HELP = phrase("To opt out, send {forget}. For more, send {help}.")
# Translators: {forget} is /forget me, and {opt_out} is /forget me always.
ERASE_AND_OPT_OUT = phrase("{forget} erases what I stored of your posts, and {opt_out} opts out.")
# Translators: {entries} lists entries of a message's context menu. "Apps" is Discord's name.
MESSAGE_MENU = phrase("In a message's Apps menu: {entries}")
# Translators: In a private chat with the bot.
SEND_A_LINK = phrase("Send me a link, and I'll give it back without trackers.")
ADD_ME = phrase("In a group, I also say when a story was already posted.")
# Translators: A button.
ADD_TO_GROUP = phrase("Add to a group")
# Translators: {help} is /help.
FOR_MORE = phrase("For more, send {help}.")

# Translators: To a group that the bot does not serve. {allow} is /allow.
PRIVATE_BOT = phrase(
    "This bot is private, so I do nothing here. If it is yours, send {allow} in this chat."
)
# Translators: In a private chat, to someone who is not the bot's owner.
ONLY_CLEANS = phrase("This bot is private, so that is all I do here. I visit and store nothing.")
# Translators: In /help. {sites} lists addresses such as example.com.
IGNORING = phrase("I was told to ignore these links here: {sites}")
# Translators: In /help. {command} is /forget me resume.
YOU_OPTED_OUT = phrase("You opted out, so I skip your links. To undo that, send {command}.")

CAVEATS = {
    # Translators: "Privacy mode" and BotFather's "Group Privacy" are Telegram's names.
    Caveat.PRIVACY_MODE: phrase(
        "Privacy mode is on, so I see no links here. Make me an admin, or turn Group Privacy off "
        "in BotFather and add me again."
    ),
    # Translators: Name the permission as Discord does in your language.
    Caveat.CANNOT_VIEW: phrase("I lack the View Channel permission here, so I see no links."),
    # Translators: Name the permission as Discord does in your language.
    Caveat.CANNOT_SEND: phrase(
        "I lack the Send Messages permission here, so I record links but cannot answer."
    ),
    # Translators: Name the permission as Discord does in your language.
    Caveat.CANNOT_SEND_IN_THREADS: phrase(
        "I lack the Send Messages in Threads permission here, so I record links but cannot answer."
    ),
    # Translators: Name the permission as Discord does in your language.
    Caveat.CANNOT_READ_HISTORY: phrase(
        "I lack the Read Message History permission here, so I cannot answer as a reply or read "
        "earlier posts."
    ),
    Caveat.NOT_IN_THREAD: phrase(
        "This thread is private, so I see its links only once someone mentions me here."
    ),
    # Translators: "fetch" is the name of a setting, and stays as it is.
    Caveat.ENCRYPTED: phrase(
        "This room is encrypted, but I store its links unencrypted on my server. "
        "I visit them only if an admin turns fetch on."
    ),
}

TERMS = {
    # Translators: The title of a result in Telegram's inline mode.
    Term.SEND_CLEAN_LINK: phrase("Send the clean link"),
    # Translators: Printed in the terminal in place of a hidden line.
    Term.SPOILER: phrase("(spoiler)"),
    # Translators: Printed in the terminal before an answer that has changed.
    Term.EDITED: phrase("edited"),
    # Translators: Keep /help, /quit and the backticks. "name" and "text" may be translated.
    Term.TERMINAL_GREETING: phrase(
        "Post a link, as `name: text` or just `text`. /help lists the commands; /quit leaves."
    ),
}
