"""What cleaning returns and raises."""

from typing import Literal, NamedTuple


class LinkError(ValueError):
    """The text is not a link that can be cleaned. The message never repeats the text."""


class RulesError(ValueError):
    """A rule file can't be used. The message is one line that names the file and the rule."""


class Removal(NamedTuple):
    kind: Literal["tracker", "wrapper", "amp"]
    what: str  # a parameter's name, a part of the path or a wrapper's host
    rule: str


class CleanedLink(NamedTuple):
    url: str
    anchor: str | None  # the end of the fragment, which `url` lacks: a plain anchor, a highlight
    removed: tuple[Removal, ...]

    @property
    def with_anchor(self) -> str:
        """The link that people are given."""
        return self.url + "#" * ("#" not in self.url) + self.anchor if self.anchor else self.url
