"""The languages that the bot speaks, and how people and platforms name them."""

import re
import unicodedata

ENGLISH = "en"
# English with every translated word in ⟦brackets⟧, so that a test can find the words that skip
# translation. It can be chosen by its tag, but is never offered.
PSEUDO = "en-XA"

# Each tag, with the language's own name and then the other single words that people call it by.
_CALLED = {
    ENGLISH: ("English",),
    "es": ("Español", "Spanish", "castellano"),
    "pt-BR": ("Português", "Portuguese"),
    "fr": ("Français", "French"),
    "de": ("Deutsch", "German"),
    "tr": ("Türkçe", "Turkish"),
    "id": ("Indonesia", "Indonesian"),
    "ru": ("Русский", "Russian"),
    "uk": ("Українська", "Ukrainian", "ua"),
    "fa": ("فارسی", "Persian", "Farsi", "فارسي", "پارسی"),
    "ar": ("العربية", "Arabic", "عربي", "عربية"),
    "zh-Hans": ("简体中文", "Chinese", "Mandarin", "中文", "汉语", "cn"),
    "ja": ("日本語", "Japanese", "jp"),
}
NAMES = {tag: names[0] for tag, names in _CALLED.items()}
LANGUAGES = tuple(NAMES)
RIGHT_TO_LEFT = ("fa", "ar")

_TAG = re.compile(r"([a-z]{2})(?:[-_][a-z0-9]{1,8})*(?:\.[\w-]+)?")  # also as in de_DE.UTF-8
_TRADITIONAL = {"hant", "tw", "hk", "mo", "traditional", "繁體", "繁体"}


def _folded(text: str) -> str:
    """Without case and accents, which not every keyboard has."""
    letters = unicodedata.normalize("NFKD", text.strip().casefold())
    return "".join(char for char in letters if not unicodedata.combining(char))


_BY_CODE = {tag.partition("-")[0]: tag for tag in LANGUAGES}
_BY_NAME = {_folded(name): tag for tag, names in _CALLED.items() for name in names}


def language_for(typed: str | None) -> str | None:
    """Our tag for a tag or a name as a person or a platform spells it, if we speak it.

    A region is ignored, so Portugal gets Brazil's Portuguese. A script is not: whoever asks for
    Traditional Chinese is not given Simplified.
    """
    text = _folded(typed or "")
    words = set(re.findall(r"[^\W_]+", text))
    if words == {"en", "xa"}:
        return PSEUDO
    as_tag = _TAG.fullmatch(text)
    if as_tag and as_tag[1] in _BY_CODE:
        found = {_BY_CODE[as_tag[1]]}
    else:
        found = {_BY_NAME[word] for word in words & _BY_NAME.keys()}
    if words & _TRADITIONAL and "hans" not in words:
        found.discard("zh-Hans")
    return found.pop() if len(found) == 1 else None
