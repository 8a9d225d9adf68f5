"""Tells a plain anchor, which only scrolls, from a fragment that chooses the content.

A fragment in doubt stays: a needless one is untidy, and a lost one breaks the link.
"""

import re

from bot.links.parse import ParsedLink
from bot.links.shapes import looks_random

HIGHLIGHT = ":~:"

# Escapes stand for letters of other scripts. A space, or any other punctuation, suggests data.
_HEADING = r"(?:[A-Za-z_]|%[C-Fc-f]|\d[-_.\d]*[-_][A-Za-z%])(?:[\w.()'-]|%[89A-Fa-f]\w|:\d+$)*+"
# The first word says what the id after it is for.
_NAMED_ID = r"(?:comment|footnote|heading|section)[-_][\w-]+"
_CHOICE = (
    # 128 or 256 bits in base64, known by length and last digit even where they spell words
    r"(?=.+[A-Z])(?:[\w-]{21}[AQgw]|[\w-]{42}[AEIMQUYcgkosw048])$"
    # a code: "QWKZTB", "xk29", "aBcd"
    r"|[A-Z]{4,12}\d*$|(?!msg|tbl|fn|pg)[b-df-hj-np-tv-xz]{2,}\d+$|[a-z]{1,2}[A-Z][a-z]{0,4}$"
    # a file to load, or a dated entry
    r"|.*\.(?:md|html?|txt|json|ya?ml|xml|csv|pdf|svg|png|jpe?g|gif|mp[34]|glb|ipynb)$|\d{4}-\d\d-\d"
    # one of several things: "profileId-41", "tab-reviews", "slide-3"
    r"|(?:.*(?:[a-z]I[dD]|[-_]id)|id)[-_]?\d|(?:tabs?|sku|variant)[-_]"
    r"|(?i:slide|photo|image|img|video|track|episode|room|level|scene|page|tab|job|sku|variant)[-_]?\d"
)
# Sections that any page may have, and the usual ones of a home page.
_STOCK_SECTIONS = """about about-us abstract benefits bottom careers comments contact contact-us
content contents demo description docs documentation download downloads examples faq faqs features
footer get-started getting-started header hero home how-it-works install installation intro
introduction jobs main main-content newsletter notes options overview page-top plans pricing
quick-start quickstart readme references respond reviews section services setup subscribe summary
synopsis team testimonials toc top usage"""
# As a host's first label or a path's last segment, these name an app, or a list that opens entries.
_APP_WORDS = """app apps atlas blog board browse browser builder calc calculator catalog chart
charts chat console dashboard demo demos designer draw edit editor embed emulator example examples
explore explorer fiddle gallery game games generator irc live map maps news paint paste planner play
player playground portfolio preview radio repl samples sandbox search share showcase sim simulator
slides sketch studio tool tools tracker try ui updates view viewer visualizer webchat"""
_SECTIONS, _APPS = frozenset(_STOCK_SECTIONS.split()), frozenset(_APP_WORDS.split())
_APP_HOSTS = _APPS - {"blog", "news", "updates", "apps", "live", "radio", "example", "games"}
_PROJECT_HOSTS = (".github.io", ".gitlab.io", ".codeberg.page")


def is_anchor(fragment: str, site_has_no_state: bool, link: ParsedLink) -> bool:
    if fragment.startswith(("/", "!")) or "=" in fragment or _awaits_value(link.query):
        return False
    if site_has_no_state or fragment.lower() in _SECTIONS or re.fullmatch(_NAMED_ID, fragment):
        return True
    if _may_be_app(link):
        return False
    if not re.fullmatch(_HEADING, fragment) or re.match(_CHOICE, fragment):
        return False
    return not any(map(looks_random, re.findall(r"[A-Za-z\d]+", re.sub("%..", " ", fragment))))


def _awaits_value(query: str) -> bool:
    """In "?channels=#tea" and "?q=#tea", the fragment is the last parameter's value."""
    _, has_value, value = query.rpartition("&")[2].partition("=")
    return bool(has_value) and (not value or value.endswith((",", "+", "%20")))


def _may_be_app(link: ParsedLink) -> bool:
    """An app of one page has only the fragment to say what it shows. Most are at a site's root."""
    segments = [s.partition(".")[0] for s in link.path.lower().split("/") if s]
    if segments[-1:] == ["index"]:
        segments.pop()
    if not segments or (len(segments) == 1 and link.host.endswith(_PROJECT_HOSTS)):
        return not link.host.startswith("docs.") and not link.query.startswith("p=")
    words = segments[-1].split("-")
    is_app_path = len(words) <= 3 and words[-1] in _APPS
    return is_app_path or link.host.partition(".")[0] in _APP_HOSTS
