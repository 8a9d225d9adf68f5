"""Everything of ours that reads what a stranger wrote, each with ordinary inputs to start from."""

import json
from functools import cache
from io import BytesIO, StringIO
from pathlib import Path

from pydantic import ValidationError

import bot
from adapters.discord import posts as discord_posts
from adapters.discord import render as discord_render
from adapters.exports import discord as discord_export
from adapters.exports import telegram as telegram_export
from adapters.matrix import messages as matrix_messages
from adapters.matrix import render as matrix_render
from adapters.telegram import render as telegram_render
from adapters.terminal import render as terminal_render
from bot.chat import layout
from bot.chat.commands import settings, stories
from bot.chat.preferences import ignoring, table
from bot.cli.import_refusals import UNREADABLE
from bot.errors import UserError
from bot.history import archive
from bot.links import LinkError, Rules, load_rules
from bot.links.catalog import Catalog
from bot.links.loading import BUILT_IN, rules_in
from bot.links.scan import find_links
from bot.model import Page
from bot.pages import guard, oembed
from bot.pages.headline import without_site_name
from bot.pages.landing import Landings, is_dead_end
from bot.pages.metadata import read_document
from bot.stories import addresses, matching, secrecy, titles
from bot.text import Line, Span, Style, printable
from tests.support.exports import write_discord, write_telegram
from tools.fuzz.inputs import Target

TESTS = Path(__file__).parents[2] / "tests"
STORY = "https://news.example/2031/harbour-tides-turn"
TITLE = "Harbour tides turn early | Local - Harbour Post"
PAGE = f"""<html amp><meta charset=utf-8><title>{TITLE}</title><!-- a --><svg><title>b</title></svg>
<meta property="og:title" content="Harbour tides &amp; tu…"><meta name=description content=Soon>
<meta property=og:image content=/a.jpg><link rel=canonical href="{STORY}"><h1><a href="/">Post</a>
</h1><noscript><meta http-equiv=refresh content="0; url=/b"></noscript><h1>Harbour tides</h1>
<script type=application/ld+json>{{"@graph": [{{"headline": "A", "publisher": {{}}}}]}}</script>"""
MESSAGE = f'<mx-reply>a</mx-reply><p><a href="{STORY}">b</a> ||`c` {STORY}?a=1&amp;b||</p>'
COMMANDS = ["7d tides page 2", "top forever", "server ignore news.example/a t.me", "window 30d"]
RULE = '[a]\non = "news.example/a/*"\nstrip = "ref x_* id=a*"\nunwrap = "u"\nwhen = "a+b"'
PROVIDER = {"urlPattern": "^https?://news", "rules": ["re?f"], "redirections": ["u=([^&]+)"]}

rules = cache(load_rules)


def clean(text):
    cleaned = rules().clean(text).url
    assert rules().clean(cleaned).url == cleaned, "cleaning it again changes it"


def keys(text):
    url = rules().clean(text).url
    addresses.address_key(url)
    addresses.is_front_page(url)
    addresses.home_page(url)
    addresses.never_repeats(url)
    for other in (url, f"{url}1", STORY):
        matching.are_different_items(url, other)
        matching.differ_only_in_an_id(url, other)
        matching.is_moved(url, other)
        matching.choose_different_parts(url, other)


def visiting(text):
    """What is asked about an address on the way to its page."""
    url = rules().clean(text).url
    secrecy.kind_of(url, rules())
    secrecy.storable(text, rules())
    is_dead_end(url)
    guard.may_request(url, (), proxied=False)
    oembed.endpoint_for(url)
    Landings().is_meant(STORY, url, Page(TITLE))
    Landings().is_meant(url, STORY, Page(TITLE))


def title(text):
    text = printable(text, 1000)
    without_site_name(text, "Harbour Post", STORY)
    without_site_name(TITLE, text, STORY)
    titles.story_key(text, "Harbour Post", STORY)
    titles.story_key(TITLE, text, STORY)


def rendering(text):
    lines = tuple(
        Line((Span(printable(text, 8192), style, href),), spoiler)
        for style, href, spoiler in [
            (Style.FOREIGN, None, False),
            (Style.TITLE, text, True),
            (Style.URL, None, True),
            (Style.CODE, None, False),
        ]
    )
    discord_render.fits(lines)
    telegram_render.fits(lines)
    matrix_render.render(lines)
    terminal_render.render(lines, hide_spoilers=False)


def message(text):
    """Its links are found, and exchanged for clean ones."""
    links = {link.url: STORY for link in discord_posts.links_in(text)}
    discord_posts.with_links(text, links)
    content = {"msgtype": "m.text", "format": matrix_messages.HTML, "formatted_body": text}
    links = {link.url: STORY for link in matrix_messages.links_in(content, is_reply=True)}
    matrix_messages.exchange_in_html(text, links)
    matrix_messages.after_mention(content, "@bot:chat.example")


def command(text):
    layout.readable(text)
    table.period(text)
    ignoring.entry_for(text, rules())
    stories.parse(text)
    settings.parse(text)


def rule_file(text):
    try:
        parts = ([], [Catalog(text)]) if text.startswith("{") else (list(rules_in(text)), [])
    except (ValueError, RecursionError):
        return
    Rules(*parts, [text]).clean(f"https://news.example/a/b?a&b&ref=1&id=ab&u={STORY}#c")


def _export(reader):
    def read(text):
        if reader.recognises(data := text.encode()):
            list(reader.read(BytesIO(data), ()))

    return read


def _written(write, *ids):
    write(out := StringIO(), *ids, [(5, 1_900_000_000, f"see {STORY}?utm_source=x")])
    return [out.getvalue()]


def _cases(pattern):
    files = sorted(TESTS.glob(pattern))
    return [line for f in files for line in f.read_text(encoding="utf-8").split("\n") if line]


def _strings(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
    elif isinstance(value, str) and len(value) < 600:
        yield value


def _a_link_for_each_rule():
    for file in sorted(BUILT_IN.glob("*.toml")):
        for rule in rules_in(file.read_text(encoding="utf-8")):
            names = (word.partition("=")[0] for word in (*rule.when, *rule.unwrap, *rule.strip[:3]))
            query = "&".join(f"{name}={STORY}" for name in names)
            yield f"https://{rule.on[0].lstrip('=')}?{query}".replace("*", "com")


def parser_targets():
    strings = sorted(set(_strings(list(map(json.loads, _cases("cases/*.jsonl"))))))
    urls = [text for text in strings if text.startswith("http") and " " not in text]
    urls += _a_link_for_each_rule()
    texts = [text for text in strings if "http" in text and " " in text]
    words = [text for text in strings if "http" not in text]
    lines = {json.loads(line)["type"]: line for line in _cases("released/format1/*.jsonl")}
    description = json.dumps({"title": TITLE, "provider_name": "Post", "thumbnail_url": STORY})
    catalog = json.dumps({"providers": {"a": PROVIDER}})
    page, large = "text/html", 2**17
    return [
        Target("clean", clean, urls, (LinkError,)),
        Target("keys", keys, urls, (LinkError,)),
        Target("visiting", visiting, urls, (LinkError,)),
        Target("scan", lambda text: find_links(text, labels=True), texts, longest=large),
        Target("messages", message, [MESSAGE] * len(texts) + texts, longest=2**16),
        Target("commands", command, COMMANDS * 50 + urls, (UserError,), longest=4096),
        Target("filter", bot.clean_text, texts, longest=large),
        # Only operators write these, and RE2 is slow to compile a pattern of many kilobytes.
        Target("rules", rule_file, [RULE, catalog], (LinkError,), longest=2000),
        Target("titles", title, words, longest=1000),
        Target("markup", lambda t: read_document(t.encode(), page, STORY), [PAGE], longest=2**20),
        Target("oembed", lambda t: oembed.read_description(t.encode(), STORY), [description]),
        Target("rendering", rendering, words + texts),
        Target(
            "telegram-export",
            _export(telegram_export),
            _written(write_telegram, -1_000_000_000_007),
            UNREADABLE,
            large,
        ),
        Target(
            "discord-export",
            _export(discord_export),
            _written(write_discord, 1, 2),
            UNREADABLE,
            large,
        ),
        Target("archive", archive.LINE.validate_json, [*lines.values()], (ValidationError,), large),
    ]
