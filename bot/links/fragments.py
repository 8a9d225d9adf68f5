"""Tells a plain anchor, which only scrolls, from a fragment that may choose the content.

People get the fragment either way. This decides the canonical URL, and so what is a repeat: in
doubt the fragment stays, since two pictures of one gallery are not one link.
"""

import re

from bot.links.parse import ParsedLink

HIGHLIGHT = ":~:"

# Places that any page may have, even an app.
_PLACE = (
    r"(?i:about|comments|contact|content|description|download|faq|features|installation|main"
    r"|options|overview|pricing|readme|respond|synopsis|top|usage)"
    r"|(?:(?:issue)?comment|cite_note|footnote|heading|section)[-_][\w.-]+"
    r"|(?:fn|fnref|more|msg|post)[-:]?\d+|L\d+(?:-L\d+)?"
)
# Words with a vowel, or in another script. An id, a code, a file or "btc_eth" is none of this.
_WORD = r"(?:(?=[A-Za-z]{0,3}[aeiouyAEIOU])[A-Za-z][a-z]{0,15}+|(?:%[89A-Fa-f]\w)++)"
_HEADING = rf"(?!(?:tabs?|sku|variant)-){_WORD}(?:-{_WORD})*+|(?=[A-Z%]){_WORD}(?:_{_WORD})++"
# As a host's first label or a path's last segment, these name an app, or a list that opens entries.
_APP_WORDS = """app apps atlas blog board browse browser builder calc calculator catalog chart
charts chat console dashboard demo demos designer draw edit editor embed emulator example examples
explore explorer fiddle gallery game games generator irc live map maps news paint paste planner play
player playground portfolio preview radio repl samples sandbox search share showcase sim simulator
slides sketch studio tool tools tracker try ui updates view viewer visualizer webchat"""
_APPS = frozenset(_APP_WORDS.split())
_APP_HOSTS = _APPS - {"blog", "news", "updates", "apps", "live", "radio", "example", "games"}


def is_anchor(fragment: str, site_has_no_state: bool, link: ParsedLink) -> bool:
    if fragment[0] in "/!" or "=" in fragment or _awaits_value(link.query):
        return False
    if site_has_no_state or re.fullmatch(_PLACE, fragment):
        return True
    return bool(re.fullmatch(_HEADING, fragment)) and not _may_be_app(link)


def _awaits_value(query: str) -> bool:
    """In "?channels=#tea" and "?q=#tea", the fragment is the last parameter's value."""
    _, has_value, value = query.rpartition("&")[2].partition("=")
    return bool(has_value) and (not value or value.endswith((",", "+", "%20")))


def _may_be_app(link: ParsedLink) -> bool:
    """An app of one page has only the fragment to say what it shows. Most are at a site's root."""
    segments = [s.partition(".")[0] for s in link.path.lower().split("/") if s]
    if segments[-1:] == ["index"]:
        segments.pop()
    if len(segments) <= link.host.endswith((".github.io", ".gitlab.io", ".codeberg.page")):
        return not link.host.startswith("docs.") and not link.query.startswith("p=")
    words = segments[-1].split("-")
    return (len(words) <= 3 and words[-1] in _APPS) or link.host.partition(".")[0] in _APP_HOSTS
