"""What two addresses with different keys say about a title that their pages share."""

import re

from bot.stories.addresses import LOCALES, item_id, spelled_alike
from bot.stories.sites import is_selector

_SHORTEST_ID = 5
_FEWEST_SLUG_WORDS = 3
_TOKEN = re.compile(r"[A-Za-z0-9]+")
_DIGIT = re.compile(r"\d")
_ESCAPE = re.compile(r"%[0-9A-F]{2}")
_PAGE_ENDING = re.compile(r"(?:\.(?:s?html?|php|aspx?)|[./]amp)$")
_LOCALES = re.compile(f"^{LOCALES}(?=/)", re.IGNORECASE)
# A number, or a month or weekday that is a whole step of the path.
_DATE_OR_NUMBER = re.compile(
    r"""\d+ | (?<=/)(?:
        jan(?:uary)? | feb(?:ruary)? | mar(?:ch)? | apr(?:il)? | may | june? | july? | aug(?:ust)?
        | sep(?:t|tember)? | oct(?:ober)? | (?:nov|dec)(?:ember)?
        | (?:mon|tues|wednes|thurs|fri|satur|sun)day
    )(?![^/])""",
    re.VERBOSE | re.IGNORECASE,
)


def are_different_items(one: str, other: str) -> bool:
    """Whether they have two ids of a known site, or two fragments that cleaning kept on any site.

    Such a fragment chooses the content, but the title is that of the whole page.
    """
    first, second = item_id(one), item_id(other)
    if first and second and first[0] == second[0] and first != second:
        return True
    a, b = spelled_alike(one), spelled_alike(other)
    return a.host == b.host and a.fragment != b.fragment


def differ_only_in_an_id(one: str, other: str) -> bool:
    """As `/incidents/k2m9x` and `/incidents/p7x1c` do, on a site whose ids are not listed."""
    a, b = (_TOKEN.findall(spelled_alike(url).path) for url in (one, other))
    if len(a) != len(b) or a == b:
        return False
    return all(x == y or (_is_id(x) and _is_id(y)) for x, y in zip(a, b, strict=True))


def is_moved(one: str, other: str) -> bool:
    """Whether one site has the same slug under another section, locale or file ending."""
    a, b = spelled_alike(one), spelled_alike(other)
    if a.query != b.query:
        return False
    paths = [_PAGE_ENDING.sub("", address.path) for address in (a, b)]
    if len({_LOCALES.sub("", path) for path in paths}) == 1:
        return True
    (folder, _, slug), (other_folder, _, other_slug) = (path.rpartition("/") for path in paths)
    is_slug = len(re.split("[-_]", slug)) >= _FEWEST_SLUG_WORDS
    return is_slug and slug == other_slug and not _numbers_differ(folder, other_folder)


def end_alike(one: str, other: str) -> bool:
    """Whether the paths have one last step, as a product has in each of a shop's collections."""
    return len({spelled_alike(url).path.rpartition("/")[2] for url in (one, other)}) == 1


def choose_different_parts(one: str, other: str) -> bool:
    """Whether they name different dates or pages, whatever canonical address the pages declare."""
    a, b = spelled_alike(one), spelled_alike(other)
    chosen = [list(filter(is_selector, address.query.split("&"))) for address in (a, b)]
    return chosen[0] != chosen[1] or _numbers_differ(a.path, b.path)


def _is_id(token: str) -> bool:
    return len(token) >= _SHORTEST_ID and _DIGIT.search(token) is not None


def _numbers_differ(one: str, other: str) -> bool:
    """A column has a new date each week, and a manual a new version. A path may lose its date."""
    a, b = (_DATE_OR_NUMBER.findall(_ESCAPE.sub("", path)) for path in (one, other))
    return bool(a and b and a != b)
