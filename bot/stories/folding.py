"""The title key: a headline without whatever two sites may write differently."""

import re
import unicodedata
from functools import lru_cache

# Normalising is quadratic in a run of combining marks, so absurd lengths go in pieces.
_PIECE = 1024

# What NFKC would turn into something else: ´ into a combining accent, ℹ️ into a letter.
_TYPED_PUNCTUATION = str.maketrans({"´": "'", "ㆍ": "·", "ㅣ": "|", "丨": "|", "″": '"', "º": "°"})
_EMOJI_FORM = re.compile("[ℹⓂ™㊗㊙🈂🈷↔⤴⤵◻◼]\ufe0f|[◽◾]")
# NFKC alone would make 10² into 102, and 1½ into 11/2.
_EXPONENT = re.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹⁻])")
_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
# Turkish pairs I with ı and İ with i. An İ that starts a word may be a name in any language.
_TURKISH = re.compile(r"ı|\wİ|İ\w{0,20}[ĞğŞş]")

_INVISIBLE = re.compile(  # those that are not format characters
    "[\u034f\u0640\u115f\u1160\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
_ALIKE = {
    variant: plain
    for plain, variants in {
        "-": "−⁃─━",
        "~": "〜∼",
        "'": "‘’‚‛`ʼʻʹ′",
        '"': "“”„‟«»‹›「」『』",
        "|": "¦│┃∣",
        "·": "・∙⋅",
        "/": "⁄∕",
        ":": "∶",
        "*": "∗",
        "#": "♯",
        "%": "٪",
        ".": "٫",
        ",": "٬،",
        "★": "⭐",
        "ي": "ی",  # Persian is typed on Arabic keyboards too
        "ك": "ک",
        "ş": "ș",  # Romanian is written with either hook
        "ţ": "ț",
    }.items()
    for variant in variants
}

# Punctuation that has meaning only in some places, such as a minus after a space. There it is
# swapped for a stand-in that always has meaning, so that a key, which has no spaces, is its own
# key. The stand-ins are signs that `fold` leaves alone and that titles do not use.
_STAND_INS = dict(zip("-#*.~'\"★<>", "⊟⋕⊛⊡⩪⊺⫪⋆⋖⋗", strict=True))
_TO_STAND_IN = str.maketrans(_STAND_INS)
_SYMBOLS = frozenset("%‰‱°^♭♮")
_SIGN = re.compile(
    r"""
      (?<=[a-z])\#                                   # C#
    | (?<=(?<![a-z0-9])[a-z])[-*](?![a-z0-9*-])      # blood type O-, A* search
    | (?<=(?<![a-z])(?:ab|aa|bb|rh))-(?![a-z0-9-])   # AB-, credit ratings
    | (?<=(?<![a-z])(?:aaa|bbb|ccc))-(?![a-z0-9-])
    | (?<![^\s("'+$€£-])\.(?=[a-z0-9])               # .NET, .5
    | (?<![^\s("'])~(?=[$€£]?\d)                     # about 5
    | (?<![^\s("'])--?(?=[a-z]\b)                    # rm -r
    | [<>]                                           # a < b; as quotes, they are gone by now
    """,
    re.VERBOSE,
)
_DASH_BEFORE_NUMBER = re.compile(r"(?<!-)-(?=[$¢-¥₠-⃀]?\.?\d)")
_OPENING_QUOTE = re.compile(r"""(?<![a-z0-9])["']""")
_FEET_OR_INCHES = re.compile(r"""(?<=\d)["'](?!\w)""")
_STARS = re.compile("[★☆]{2,}")
_ANGLE_QUOTES = re.compile(r"<([^\W\d][^<>]*)(?<! )>")
_BETWEEN_DIGITS = re.compile(r"(?<=\d)([\W_]+)(?=\d)")

# Scripts in which a word may follow another with no space: Thai to Khmer, and the CJK blocks.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED = re.compile(f"[{UNSPACED}]")


def title_key(title: str) -> str:
    """Equal for two spellings of one headline. An empty key matches nothing."""
    pieces = _BETWEEN_DIGITS.split(_protect_signs(fold(title)))
    key = "".join(
        _separator(piece) if place % 2 else without_punctuation(piece)
        for place, piece in enumerate(pieces)
    )
    # With the spaces gone, a mark may follow a letter with which it makes one character.
    return key if key.isascii() else _normalise(key)


def width(text: str) -> int:
    """The length, with wide CJK characters counted double."""
    return len(text) + sum(unicodedata.east_asian_width(char) == "W" for char in text)


def fold(title: str) -> str:
    """One Unicode form, one letter case, one kind of each dash and quote, nothing invisible."""
    if title.isascii():
        return title.lower().replace("`", "'")
    text = _EMOJI_FORM.sub(" ", title).translate(_TYPED_PUNCTUATION)
    text = _normalise(_FRACTION.sub(" ", _EXPONENT.sub("^", text)))
    if _TURKISH.search(text):
        text = text.replace("I", "ı")
    text = text.casefold().replace("i\u0307", "i")
    return _normalise("".join(map(_plain, text)))


def without_punctuation(text: str) -> str:
    return "".join(filter(_has_meaning, text))


def _normalise(text: str) -> str:
    pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
    return "".join(unicodedata.normalize("NFKC", piece) for piece in pieces)


@lru_cache(maxsize=8192)
def _plain(char: str) -> str:
    if char in _ALIKE:
        return _ALIKE[char]
    category = unicodedata.category(char)
    if category in ("Cf", "Me") or _INVISIBLE.match(char):
        return ""
    if category == "Nd":
        return str(int(char))
    return "-" if category == "Pd" else char


@lru_cache(maxsize=8192)
def _has_meaning(char: str) -> bool:
    category = unicodedata.category(char)
    if category == "Cn":  # newer than Python's tables: a letter, unless it lies among the emoji
        return not "\U0001f000" <= char <= "\U0001faff"
    if category == "Sm":
        return char not in "|~▷◁"  # in titles these separate or decorate
    return category[0] in "LMN" or category == "Sc" or char in _SYMBOLS


def _protect_signs(text: str) -> str:
    text = _ANGLE_QUOTES.sub(r'"\1"', text)
    text = _SIGN.sub(_stand_in, text)
    text = _DASH_BEFORE_NUMBER.sub(_minus_or_hyphen, text)
    if len(_STARS.findall(text)) == 1:  # one row is a rating; two are a frame
        text = _STARS.sub(_stand_in, text)
    quote = _OPENING_QUOTE.search(text)  # after one, a mark that follows a digit may close it
    unquoted = quote.start() if quote else len(text)
    return _FEET_OR_INCHES.sub(_stand_in, text[:unquoted]) + text[unquoted:]


def _stand_in(sign: re.Match[str]) -> str:
    return sign[0].translate(_TO_STAND_IN)


def _minus_or_hyphen(dash: re.Match[str]) -> str:
    """A dash that hangs on a word or number (F-16, 1-6, 5%-8%) is not a minus."""
    before = dash.string[dash.start() - 1] if dash.start() else " "
    hangs = unicodedata.category(before)[0] in "LMN" or before in "%°)"
    return "-" if hangs and not _UNSPACED.match(before) else _STAND_INS["-"]


def _separator(gap: str) -> str:
    """What stands between two digits: part of a number (3.1), or a break between two numbers."""
    if len(gap) == 1 and unicodedata.category(gap)[0] == "P":
        return gap
    signs = without_punctuation(gap)
    if any(mark in gap for mark in "-~:|"):
        return f"{signs}⋯" if signs else "-"  # after a sign, a dash would read as a minus
    return signs or ("/" if "/" in gap else "_")
