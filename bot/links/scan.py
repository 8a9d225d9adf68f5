"""Finds the http(s) links in text written in Discord's markdown, in one pass from left to right."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Found(NamedTuple):
    url: str  # text[start:end]
    start: int
    end: int
    spoiler: bool
    quoted: bool
    code: bool


_SCHEME = r"(?ai:https?://)"
_TOKEN = re.compile(
    rf"(?P<link>{_SCHEME})|(?P<target>\]\( ?<?(?={_SCHEME}))|(?P<quote>^ *>(?:>>)? )"
    r"|(?P<emphasis>\*+|_+|~~)|(?P<ticks>`+)|\|\||[\\\n()\[\]{}]",
    re.MULTILINE,
)
_EXCLAMATIONS = re.compile("!+")
_TICKS = re.compile(r"`+")
_FENCE = 3
_LONGEST_JUDGED = 1000  # characters before the words; the patterns that judge them backtrack

# Never in a link: spaces, control characters, direction marks and what delimits one.
_NEVER = r"\s\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff<>"
# Punctuation that ends a bare link although no space follows it.
_PROSE = '"`“”„«»…、。，；：！？（）［］｛｝｜｡｢｣､〈〉《》「」『』【】〔〕〖〗'
# Scripts with no spaces between words, or between a word and its particle.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef"
_ANGLED = re.compile(rf"[^{_NEVER}]+(?=>)")
_IN_TARGET = re.compile(rf"(?P<stop>[{_NEVER}`]|\Z)|[()]")
_IN_BARE = re.compile(
    rf"(?P<in_title>！|[（［〈《「『【〔][^{_NEVER}{_PROSE}/]++[）］〉》」』】〕])"
    rf"|(?P<words>(?<=[\w-])(?<=[!-~])(?=[{UNSPACED}])\w)"
    rf"|(?P<stop>[{_NEVER}{_PROSE}]|\Z)|[()\[\]{{}}']|\|\||\*\*|~~|[,;]?{_SCHEME}",
)
_TRAILING = re.compile(r"[.,:;!?'‘’|\\(\[{،؛؟।．\u200d\u2600-\u27bf\ufe0f\U0001f000-\U0001faff]")
# Discord links all up to the next space but a final .,:;"')] and so takes in the sentence too. Its
# reading is right where the path ends in a title: a wiki's, or words as a title is written.
_TITLE = re.compile(
    r"(?=[^?]*+$).*/(?:(?:wiki|title|w)/.*|[A-Z][a-z]++(?:_[^/]*+)?|(?:[^!-~]|%[C-F])[^/]*+)"
)
_WIKI_PAGE = re.compile(r"(?=[^?]*+$).*/(?:wiki|title|w)/.*")  # only there is a final "!" its own
# What is complete, so that words after it are the sentence's. A slug or a name may go on in them.
_COMPLETE = re.compile(
    r"[^/?#]*\.[A-Za-z]{2,}(?::\d+)?"  # a host
    r"|.*[?&](?:utm_\w++=[^&]*+|\w*id=\d++)"  # a tracker or a number
    r"|.*/[^/]*\.(?:s?html?|php|aspx?|pdf|jpe?g|png)"  # a file
    r"|.*[/=](?:\d{5,}+|(?=(?>[\w-]*?(?:\d(?=[A-Za-z])|[a-z](?=[A-Z]))){3})[\w-]++)"  # an id
)
# Where "iPhone手机" is one name.
_FREE_TEXT = re.compile(
    r"/(?:wiki|title|w|tags?|hashtag|search)/[^?]*+$|/item/[^/?]*+$|#[^=]*+$"
    r"|[?&#](?:[qsk]|wd|kw|\w*(?:query|search|word|title|name|tag|text)s?)=[^&]*+$"
)
_GOES_ON = re.compile(rf"(?:(?!{_SCHEME})[\w%+-])*+(?:[/#]|[?&][\w.-]++=|\.[a-z]{{2}})")
_JOINS_ANOTHER = re.compile(rf"[{UNSPACED}]{{1,20}}+{_SCHEME}")
# Before a word that is more than a name such as main.py: it has "www.", a path or a query.
_LACKS_SCHEME = re.compile(
    r"(?<!\S)[(<|]*+(?=www\.\w|(?:[\w-]++\.)++[^\W\d][\w-]++(?:/|\?\w))", re.IGNORECASE
)
_OPENER = {")": "(", "]": "[", "}": "{"}


def find_links(text: str, labels: bool = False) -> list[Found]:
    """Every link, in order. `labels` is for a document, whose reader judges the words after a
    link by itself: a link in the label of `[label](target)` then counts too."""
    return _Scanner(text, labels).scan() if "://" in text else []


def with_schemes(text: str) -> str:
    """For text in which no platform has marked the links: youtu.be/ID is one too."""
    return _LACKS_SCHEME.sub(r"\g<0>https://", text)


def exchanged(text: str, found: Sequence[Found], links: Mapping[str, str]) -> str:
    """A space follows a new link where a client would take what comes next into it."""
    for link in reversed(found):
        if (new := links.get(link.url, link.url)) != link.url:
            rest = text[link.end :]
            text = text[: link.start] + new + " " * bool(re.match(r"[!?]|[^\s!-~]", rest)) + rest
    return text


class _Scanner:
    def __init__(self, text: str, keeps_labels: bool) -> None:
        self.text = text
        self.keeps_labels = keeps_labels
        self.found: list[Found] = []
        # A mark opens something only if another comes later to close it.
        self.last_bars = text.rfind("||")
        self.last_ticks = {min(len(m[0]), _FENCE): m.start() for m in _TICKS.finditer(text)}
        self.ticks = 0  # how many opened the code that we are in
        self.spoiler = self.line_quoted = self.rest_quoted = False
        self.open: dict[str, int] = defaultdict(int)  # brackets and emphasis on this line
        self.labels: list[int] = []  # for each open "[", how many links came before it
        self.target_at = -1

    def scan(self) -> list[Found]:
        position = 0
        while token := _TOKEN.search(self.text, position):
            position = self._link(token) if token.lastgroup == "link" else self._markup(token)
        return self.found

    def _markup(self, token: re.Match[str]) -> int:
        """Note what a mark opens or closes, and return where to go on."""
        mark, (start, end) = token[0], token.span()
        if token.lastgroup == "ticks":
            width = min(len(mark), _FENCE)
            if self.ticks == width:
                self.ticks = 0
            elif not self.ticks and self.last_ticks.get(width, 0) > start:
                self.ticks = width
        elif mark == "\n":
            self.line_quoted = False
            self.open.clear()
            self.labels.clear()
        elif token.lastgroup == "target":
            if self.labels:
                label = self.labels.pop()
                if not self.keeps_labels:
                    del self.found[label:]
                self.open["["] -= 1
                self.target_at = end
            self.open["("] += 1
        elif mark in "([{":
            self.open[mark] += 1
            if mark == "[":
                self.labels.append(len(self.found))
        elif mark in _OPENER:
            if self.open[_OPENER[mark]]:
                self.open[_OPENER[mark]] -= 1
                if mark == "]":
                    self.labels.pop()
        elif self.ticks:
            pass
        elif mark == "\\":
            escaped = self.text[end : end + 1]
            return end if escaped.isalnum() or escaped == "\n" else end + 1
        elif mark == "||":
            self.spoiler = not self.spoiler and self.last_bars > end
        elif token.lastgroup == "quote":
            self.line_quoted = True
            self.rest_quoted |= ">>>" in mark
        else:
            self._emphasis(mark, self.text[start - 1 : start], self.text[end : end + 1])
        return end

    def _emphasis(self, mark: str, before: str, after: str) -> None:
        sign = mark[0]
        if sign == "_" and before.isalnum() and after.isalnum():
            return  # snake_case
        if self.open[sign] and not before.isspace():
            self.open[sign] = max(0, self.open[sign] - len(mark))
        elif not after.isspace():
            self.open[sign] += len(mark)

    def _link(self, scheme: re.Match[str]) -> int:
        text, (start, host) = self.text, scheme.span()
        if text[start - 1 : start] == "<" and (angled := _ANGLED.match(text, host)):
            end = angled.end()
        elif start == self.target_at:
            end = self._end_of_target(host)
        else:
            end = self._end_of_bare(start, host)
        if end > host:
            quoted, code = self.line_quoted or self.rest_quoted, bool(self.ticks)
            self.found.append(Found(text[start:end], start, end, self.spoiler, quoted, code))
        return end

    def _end_of_target(self, host: int) -> int:
        depth = 0
        for mark in _IN_TARGET.finditer(self.text, host):
            depth += 1 if mark[0] == "(" else -1
            if mark.lastgroup == "stop" or depth < 0:
                break
        return mark.start()

    def _end_of_bare(self, start: int, host: int) -> int:
        """A closing mark ends a link if the text around it opened one. Others may belong to it."""
        depth: dict[str, int] = defaultdict(int)
        strays = set()  # closing brackets that nothing opened
        wraps_another = in_title = has_words = False
        for match in _IN_BARE.finditer(self.text, host):
            mark = match[0]
            if match.lastgroup == "stop":
                break
            if match.lastgroup == "in_title":
                in_title = in_title or bool(_TITLE.fullmatch(self.text, host, match.start()))
                if not in_title:
                    break
            elif match.lastgroup == "words":
                if not has_words and self._sentence_goes_on(host, match.start()):
                    break
                has_words = True
            elif mark in "([{":
                depth[mark] += 1
            elif opener := _OPENER.get(mark):
                if depth[opener]:
                    depth[opener] -= 1
                elif self.open[opener]:
                    break
                else:
                    strays.add(match.start())
            elif mark.endswith("://"):
                if mark[0] in ",;" and not wraps_another:
                    break  # a list of links with no spaces
                wraps_another = True
            elif self._closes(mark, start):
                break
        return self._trim(host, match.start(), strays)

    def _sentence_goes_on(self, host: int, at: int) -> bool:
        """Whether the words at `at`, in a script without spaces, follow the link or are in it."""
        link = self.text[host:at]
        if self.keeps_labels or len(link) > _LONGEST_JUDGED or not link.isascii():
            return False
        if _FREE_TEXT.search(link) or _GOES_ON.match(self.text, at):
            return False
        return bool(_COMPLETE.fullmatch(link) or _JOINS_ANOTHER.match(self.text, at))

    def _closes(self, mark: str, start: int) -> bool:
        if mark == "||":
            return self.spoiler
        if mark == "'":
            return self.text[start - 1 : start] == "'"
        return self.open[mark[0]] >= len(mark)

    def _trim(self, host: int, end: int, strays: set[int]) -> int:
        # An id may end in "_" and a search in "*": drop only as many as were opened.
        unclosed = {sign: self.open[sign] for sign in "*_~"}
        while end > host:
            last = self.text[end - 1]
            if unclosed.get(last):
                unclosed[last] -= 1
            elif end - 1 not in strays and not _TRAILING.match(last):
                break
            end -= 1
        marks = _EXCLAMATIONS.match(self.text, end)
        return marks.end() if marks and _WIKI_PAGE.fullmatch(self.text, host, end) else end
