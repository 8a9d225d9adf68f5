"""Tells a headline from what a site puts around it. Nothing is cut without evidence."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote, urlsplit

MAX_LOOKED_AT = 1000  # characters of a title
MAX_NAME = 120
MAX_PARTS = 10
LONGER_THAN_A_NAME = 30
STANDS_ALONE = 40  # a headline this long tells its story without the kicker before it

_WIDE = r"[\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef]"  # scripts that put no space around a dash
_SEPARATOR = re.compile(
    rf"""(?:\ [^\w\s&+%$€£?!,.'"()\[\]]{{1,3}})+\ (?:_\ )?  # any sign between spaces
    | \ [_丨ㅣ]\ ?
    | \ ?(?:[|｜│┃¦‖丨·•—―：]+|::+)\ ?                       # these need no spaces
    | [-–:]\ (?=[^\s|·•—–-]) | \ [-–](?=[^\W\d])
    | (?<={_WIDE})[-–－_/／:・～~>]+ | (?<![-–－_/／:])[-–－_/／:]+(?={_WIDE})""",
    re.VERBOSE,
)
_KICKER_END = re.compile(r" ?[:：] ?")
_SLUG_WORD = re.compile(r"(?<=[-_+ ])[^\W\d_]{2}")
_BRACKETED_END = re.compile(r" ?[(\[（【]([^()\[\]（）【】]+)[)\]）】]$")
_BRACKETED_START = re.compile(r"[(\[（【]([^()\[\]（）【】]+)[)\]）】] ?")
_NUMBER = re.compile(r"(?<![a-zA-Z\d])\d+(?![a-zA-Z\d])")
# 12.03.2031, 2031-03-12, March 12, 2031, 12 de marzo de 2031; perhaps after a word, or with a time.
_DATE = re.compile(
    r"""(?:[^\W\d]+,?\ ){0,2}(?:
        \d{1,2}[./-]\d{1,2}[./-]\d{2,4} | \d{4}[./年-]\ ?\d{1,2}[./月-]\ ?\d{1,2}日?
      | (?:\d{1,2}\.?(?:\ [^\W\d]+\.?){1,3} | [^\W\d]+\.?\ \d{1,2},?)\ \d{4}
    )(?:,?\ \d{1,2}[:.]\d\d)?""",
    re.VERBOSE,
)
_ARTICLE = re.compile(r"^(?:(?:the|der|die|das|le|la|les|el|il|de|het|o|a) |l['’])", re.IGNORECASE)
# Labels of a host that name no site.
_PLAIN_LABEL = re.compile(
    r"..?|www\d*|amp|mobile|com|net|org|gov|edu|news|blogs?|docs|live|video|shop|app|status|sport"
)
# The two ways in which host names do without these letters.
_LATIN_SPELLINGS = (
    str.maketrans({"ø": "o", "æ": "a", "ł": "l", "đ": "d", "ı": "i"}),
    str.maketrans(
        {"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "æ": "ae", "&": "and", "+": "plus"}
    ),
)


def without_site_name(title: str, site_name: str | None, url: str) -> str | None:
    """The title less a prefix or suffix that is the site's name or spells its host.

    None if nothing else is left.
    """
    return SiteNames(url, [site_name] if site_name else []).strip(title)


class SiteNames:
    """The names that a site goes by: those that it declares, and its host."""

    def __init__(self, url: str, names: Sequence[str]) -> None:
        names = [name for name in names if len(name) <= MAX_NAME]
        self._names = {_fold(form) for name in names for form in _with_and_without_article(name)}
        self._names.discard("")
        self._hosts = _host_spellings(url)

    def is_named(self, text: str) -> bool:
        if len(text) > MAX_NAME:
            return False
        for form in _with_and_without_article(text):
            if _fold(form) in self._names:
                return True
            if any(_unaccented(form.translate(way)) in self._hosts for way in _LATIN_SPELLINGS):
                return True
        return False

    def strip(self, title: str) -> str | None:
        whole = title = " ".join(title[:MAX_LOOKED_AT].split())
        for _ in range(2):  # a template and a plug-in may each add the name
            title = self._without_suffix(title)
        title = self._without_prefix(title, signed=title != whole)
        return None if not _fold(title) or self.is_named(title) or self.is_named(whole) else title

    def _without_suffix(self, title: str) -> str:
        for cut in _SEPARATOR.finditer(title):
            if self.is_named(title[cut.end() :]):
                return title[: cut.start()]
        found = _BRACKETED_END.search(title)
        return title[: found.start()] if found and self.is_named(found[1]) else title

    def _without_prefix(self, title: str, signed: bool) -> str:
        for cut in reversed(list(_SEPARATOR.finditer(title))):
            # In "Talbote: 100 years in print | Talbote" the first name is the story's subject.
            is_subject = signed and cut[0].strip() in ":："
            if not is_subject and self.is_named(title[: cut.start()]):
                return title[cut.end() :]
        found = _BRACKETED_START.match(title)
        return title[found.end() :] if found and self.is_named(found[1]) else title


def without_labels(title: str, headlines: Sequence[str], url: str) -> str:
    """The part of the title that the page gives as its headline elsewhere, or else all of it.

    This removes what no name covers: a kicker, a section, a date, an author, a tagline.
    """
    declared = {_fold(headline[:MAX_LOOKED_AT]) for headline in headlines}
    cuts = list(_SEPARATOR.finditer(title))
    if len(cuts) >= MAX_PARTS:
        return title
    starts = [0, *(cut.end() for cut in cuts)]
    ends = [*(cut.start() for cut in cuts), len(title)]
    parts = [title[start:end] for start, end in zip(starts, ends, strict=True)]
    slug = _slug(url)
    for size in range(len(parts), 0, -1):
        for first in range(len(parts) - size + 1):
            headline = title[starts[first] : ends[first + size - 1]]
            if _fold(headline) not in declared:
                continue
            has_kicker = first > 0 and _KICKER_END.fullmatch(cuts[first - 1][0]) is not None
            if _is_whole(headline, parts[:first], parts[first + size :], slug, has_kicker):
                return headline
    return title


def _is_whole(
    headline: str, before: list[str], after: list[str], slug: str, has_kicker: bool
) -> bool:
    """Whether the parts around a headline can go, with no loss of what tells stories apart."""
    labels = before + after
    if len(headline) > LONGER_THAN_A_NAME:  # a short one may be a daily column's name
        labels = [label for label in labels if not _DATE.fullmatch(label)]
    if any(map(_NUMBER.search, labels)):  # "Part 2"
        return False
    in_slug = _is_in(slug, headline)
    stands_alone = len(headline) >= STANDS_ALONE and (in_slug or has_kicker)
    if stands_alone:
        labels = [label for label in labels if label in after]
    if any(_is_in(slug, label, but=headline) for label in labels):  # such as the town
        return False
    # Many sites put their own name in an <h1>; a headline is longer, and seldom comes last.
    is_long = len(headline) > min(LONGER_THAN_A_NAME, max(map(len, labels), default=0))
    return in_slug or stands_alone or (is_long and not any(label in labels for label in before))


def is_headline(app_name: str, titles: Sequence[str], url: str) -> bool:
    """Whether what a page gives as its app's name is rather its headline, as on MSN."""
    name = app_name[:MAX_LOOKED_AT]
    leads = any(title.startswith(name) and len(title) < 2 * len(name) for title in titles)
    return leads and (len(name) > LONGER_THAN_A_NAME or is_in_slug(name, url))


def is_in_slug(text: str, url: str) -> bool:
    """Whether the address repeats most of these words, and they are more than a name's two."""
    text = text[:MAX_LOOKED_AT]
    return len(text.split()) > 2 and _is_in(_slug(url), text)


def _slug(url: str) -> str:
    """The step of the path with the most words. Of equals the last, as sections come first."""
    steps = unquote(urlsplit(url).path).strip("/").split("/")
    return _unaccented(max(reversed(steps), key=lambda step: len(_SLUG_WORD.findall(step))))


def _is_in(slug: str, text: str, but: str = "") -> bool:
    """Whether most of the text's words are in the slug, other than by being in `but`."""
    but = _unaccented(but)
    words = [word for word in map(_unaccented, text.split()) if len(word) > 2]
    return sum(word in slug and word not in but for word in words) * 2 > len(words)


def _fold(text: str) -> str:
    """Only the letters, marks and digits, in one case and form."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c for c in text if unicodedata.category(c)[0] in "LMN" and c != "\ufe0f")


def _unaccented(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _with_and_without_article(name: str) -> set[str]:
    name = unicodedata.normalize("NFC", name).strip().lower()
    return {name, _ARTICLE.sub("", name)}


def _host_spellings(url: str) -> set[str]:
    """For news.tidal.co.uk: tidal, newstidal, tidalnews, tidalcouk and so on."""
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        return set()
    with suppress(UnicodeError):
        host = host.encode().decode("idna")
    labels = [_unaccented(label) for label in host.rstrip(".").split(".")][-6:]
    own = [i for i, label in enumerate(labels[:-1]) if not _PLAIN_LABEL.fullmatch(label)]
    spellings = set()
    for i in own or range(len(labels))[-2:-1]:
        for start in range(i + 1):
            spellings.add(labels[i] + labels[start] if start < i else labels[i])
            spellings.update("".join(labels[start:end]) for end in range(i + 1, len(labels) + 1))
    return (spellings | {spelling.removeprefix("the") for spelling in spellings}) - {""}
