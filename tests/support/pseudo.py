"""Finds the words of ours that skip translation, while a scenario runs in the pseudo-language."""

import re
from functools import wraps
from urllib.parse import unquote

from bot.chat.commands import COMMANDS
from bot.chat.preferences.table import INHERIT, PRESETS, SETTINGS
from bot.wording.languages import NAMES

_MARKED_OR_LINK = re.compile(r"⟦[^⟦⟧]*⟧|https?://\S+|%[0-9A-F]{2}")
_WAYS_TO_SPEAK = (
    *("post", "edit", "command", "mention", "forward", "album", "feed"),
    *("sibling", "thread", "private_room", "add_bot"),
)


def _words(*texts):
    """Only those in Latin letters, as ours are."""
    return set(re.findall("[a-z]+", re.sub("[\u200b\u2060]", "", " ".join(texts)).lower()))


# What members type is the same in every language, and each language goes by its own name.
_UNTRANSLATED = _words(
    *COMMANDS,
    *SETTINGS,
    *PRESETS,
    *(value for setting in SETTINGS.values() for value in setting.choices),
    *NAMES.values(),
    f"dejalink {INHERIT} preset ignore unignore top page author me always resume confirm cancel",
    "en-XA example.com t.me/name https://example.com/page",
    *SETTINGS["digest"].examples,
)


class Proofreader:
    """Listens to what people and pages say. Any other word in a message is ours."""

    def __init__(self, platform, web):
        self._platform = platform
        self._theirs = set()
        for name in _WAYS_TO_SPEAK:
            self._listen_to(platform, name)
        for name in ("page", "redirect"):
            self._listen_to(web, name)

    def _listen_to(self, speaker, name):
        speak = getattr(speaker, name)

        @wraps(speak)
        def overheard(*args, **named):
            for said in (*args, *named.values()):
                parts = said if type(said) in (list, tuple) else [said]
                self._theirs |= _words(*(unquote(p) for p in parts if isinstance(p, str)))
            return speak(*args, **named)

        setattr(speaker, name, overheard)

    def unmarked_in(self, text):
        return _words(_MARKED_OR_LINK.sub(" ", text)) - self._theirs - _UNTRANSLATED

    def unmarked(self):
        """For each text that a message, a button or a toast ever had, any such words."""
        texts = (text for sent in self._platform.sent for text in sent.wordings)
        return {text: words for text in texts if (words := self.unmarked_in(text))}
