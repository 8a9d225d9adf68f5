"""Reads a message's markdown as Discord's client does: at each place, the first rule that fits."""

import re
from dataclasses import dataclass, field

RULES = re.compile(
    r"""
      \\(?P<escaped>[^0-9A-Za-z\s])
    | (?P<ticks>`+)(?P<code>.*?[^`])(?P=ticks)(?!`)
    | <(?P<angled>[a-z]+://[^\s>]+)>
    | \[(?P<label>(?:\[[^\]]*\]|[^\[\]])*)\]
      \((?P<quiet><)?(?P<target>https?://(?:\([^)]*\)|[^\s\\]|\\.)*?)>?\)
    | (?P<bare>(?:https?://|discord\.gg/)[^\s<]+[^<.,:;"')\]\s])
    | \|\|(?P<spoiler>.+?)\|\|
    | (?P<mark>\*\*|__|~~|\*)(?P<styled>(?:\\.|[^\\])+?)(?P=mark)
    | _(?P<italic>(?:\\.|[^\\_])+?)_(?![0-9A-Za-z_])  # only ASCII counts as part of a word
    | (?P<mention>@everyone|@here|<[@\#/][^<>]+>)
    | ^(?P<block>\#{1,3}[ ]|-\#[ ]|>[ ]|>>>[ ]|[-*][ ])
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


@dataclass
class Parsed:
    text: str = ""
    links: list[str] = field(default_factory=list)
    spoilers: list[str] = field(default_factory=list)
    active: list[str] = field(default_factory=list)
    styled: list[str] = field(default_factory=list)
    previews: bool = False


def parse(content, seen=None, in_label=False):
    seen = seen or Parsed()
    position = 0
    for match in RULES.finditer(content):
        seen.text += content[position : match.start()]
        position = match.end()
        if in_label and (match["escaped"] or match["block"]):
            seen.text += match[0]  # a backslash in a label is shown
        elif url := match["angled"] or match["bare"]:
            seen.text += url
            seen.links.append(url)
            seen.previews |= bool(match["bare"])
        elif match["target"]:
            parse(match["label"], seen, in_label=True)
            seen.links.append(re.sub(r"\\([^0-9A-Za-z\s])", r"\1", match["target"]))
            seen.previews |= not match["quiet"]
        elif inner := match["spoiler"] or match["styled"] or match["italic"]:
            start = len(seen.text)
            parse(inner, seen)
            (seen.spoilers if match["spoiler"] else seen.styled).append(seen.text[start:])
        else:
            seen.text += match["escaped"] or match["code"] or match["mention"] or ""
            if match["mention"]:
                seen.active.append(match["mention"])
    seen.text += content[position:]
    return seen
