"""Model-labelled pairs of pages, through the real page reader, core and store."""

import json
from pathlib import Path

import pytest

from bot.stories.addresses import home_page
from tests.support.chat import built_in_rules, open_chat
from tests.support.reader import local_reader
from tests.support.web import html

pytestmark = pytest.mark.slow

CASES = [
    pytest.param(case := json.loads(line), id=f"{file.stem}-{number}-{case['why'].split(':')[0]}")
    for file in sorted(Path(__file__).parents[1].glob("cases/*stories.jsonl"))
    for number, line in enumerate(file.read_text(encoding="utf-8").split("\n"), 1)
    if line
]


def document(side):
    link = f'<link rel="canonical" href="{side["canonical"]}">' if "canonical" in side else ""
    return html(side["title"], site_name=side["site_name"]).replace("</head>", f"{link}</head>")


@pytest.mark.parametrize("case", CASES)
async def test_pair(case, web, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", web.env["SSL_CERT_FILE"])
    rules = built_in_rules()
    async with (
        local_reader(rules, proxy=web.proxy) as reader,
        open_chat("sqlite://", reader=reader) as chat,
    ):
        for side in (case["a"], case["b"]):
            home_title = side.get("home_title") or "All the news from the coast and the islands"
            web.page(
                home_page(rules.clean(side["url"]).url), home_title, site_name=side["site_name"]
            )
        for name, side, hours_ago in (
            ("ana", case["a"], case["hours_apart"]),
            ("ben", case["b"], 0),
        ):
            web.document(rules.clean(side["url"]).url, document(side))
            post = await chat.post(name, f"<{side['url']}>", hours_ago=hours_ago)
        assert await chat.count("sighting") == 2
        assert ("ana's post" in (chat.answer(post) or "")) == case["same"]
        assert (await chat.command("cy", "/stories forever")).startswith("1 ") == case["same"]
