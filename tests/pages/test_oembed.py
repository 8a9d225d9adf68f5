from urllib.parse import quote

import pytest
from aiohttp.web import Response, json_response

from bot.model import Page, Reading
from bot.pages.oembed import endpoint_for

TITLE = "Harbour tides turn earlier than the tables say"
VIDEO = "https://www.youtube.com/watch?v=a1B2c3D4e5F"
YOUTUBE = "https://www.youtube.com/oembed?format=json&url="


def describe(web, endpoint, url, answer, status=200):
    async def handler(_):
        if isinstance(answer, bytes):
            return Response(body=answer)
        return json_response(answer, status=status)

    web.handle(endpoint + quote(url, safe=""), handler)


@pytest.mark.parametrize(
    ("url", "endpoint"),
    [
        (VIDEO, YOUTUBE),
        ("https://youtu.be/a1B2c3D4e5F", YOUTUBE),
        ("https://m.youtube.com/shorts/a1B2c3D4e5F", YOUTUBE),
        ("https://www.tiktok.com/@tides/video/7301234567", "https://www.tiktok.com/oembed?url="),
        ("https://old.reddit.com/r/sailing/comments/1abc/", "https://www.reddit.com/oembed?url="),
        (
            "https://www.nytimes.com/2031/03/04/science/tides.html",
            "https://www.nytimes.com/svc/oembed/json/?url=",
        ),
    ],
)
async def test_a_walled_site_is_asked_at_its_endpoint(web, reader, url, endpoint):
    answer = {"title": TITLE, "provider_name": "Site", "summary": "Soon.", "thumbnail_url": url}
    describe(web, endpoint, url, answer)
    assert await reader.read(url) == Reading(page=Page(TITLE, "Site", "Soon.", url))
    assert len(web.requests) == 1


async def test_also_behind_a_shortener(web, reader):
    web.redirect("https://bit.ly/3xYz", VIDEO)
    describe(web, YOUTUBE, VIDEO, {"title": TITLE})
    assert await reader.read("https://bit.ly/3xYz") == Reading(VIDEO, None, Page(TITLE))


@pytest.mark.parametrize(
    "answer",
    [
        *(b"<html>", b"[" * 9999, b"\xff", [TITLE], {"title": 7}, {"title": "Access denied"}),
        {"title": "Harbour Tube", "provider_name": "Harbour Tube"},
    ],
    ids=lambda answer: repr(answer)[:20],
)
async def test_without_a_title_there_the_page_is_read(web, reader, answer):
    describe(web, YOUTUBE, VIDEO, answer)
    web.page(VIDEO, TITLE)
    assert await reader.read(VIDEO) == Reading(page=Page(TITLE))


@pytest.mark.parametrize(("status", "may_pass"), [(401, False), (503, True)])
async def test_an_endpoint_that_is_down_is_worth_another_visit(web, reader, status, may_pass):
    describe(web, YOUTUBE, VIDEO, {"title": TITLE}, status)
    web.page(VIDEO, status=403)
    assert await reader.read(VIDEO) == Reading(failed=may_pass)


async def test_its_words_stay_plain_and_its_picture_a_web_address(web, reader):
    describe(web, YOUTUBE, VIDEO, {"title": "Tides\x1b\n turn", "thumbnail_url": "file:///a"})
    assert await reader.read(VIDEO) == Reading(page=Page("Tides turn"))


@pytest.mark.parametrize(
    "url",
    [
        "https://www.youtube.com/@tides",
        "https://notyoutube.com/watch?v=a",
        "https://youtube.com.example/watch?v=a",
        "https://www.reddit.com/r/sailing/",
        "https://www.nytimes.com/",
    ],
)
def test_other_addresses_have_no_endpoint(url):
    assert endpoint_for(url) is None
