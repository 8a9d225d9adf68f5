"""People get one link, with all of its fragment but trackers."""

import string
from random import Random

import pytest

from bot import clean_text
from bot.chat.answering.sightings import sightings_of
from bot.chat.layout import spelled_out
from bot.model import PostedLink, Reading
from tests.support.chat import ROOM, built_in_rules, links_in

LINK = "https://news.example/tides"
TRACKED = f"{LINK}?utm_source=x"
LETTERS, DIGITS = string.ascii_letters, string.digits
ALPHABETS = [
    *(DIGITS, DIGITS + "abcdef", DIGITS + "ABCDEF", LETTERS[:26], LETTERS[26:], LETTERS),
    *(LETTERS[26:] + "234567", LETTERS[:26] + DIGITS, LETTERS + DIGITS),
    *(LETTERS + DIGITS + "-_", LETTERS + DIGITS + "+/"),
]
PAGES = [
    *("https://a.example/", "https://a.example/album/7", "https://en.wikipedia.org/wiki/Tide"),
    "https://news.example/2031/05/the-ferry-is-back-again-today",
]
PLACES = ["#{}", "#photo-{}", "#/item/{}", "#pic={}", "?pic={}", "?{}", "?pic={}#History"]


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_a_random_id_is_in_the_link_that_a_member_is_given(alphabet):
    random = Random(alphabet)
    for length in [*range(1, 25), 32, 36, 40, 43, 64]:
        for place in PLACES:
            wanted = random.choice(PAGES) + place.replace(
                "{}", "".join(random.choices(alphabet, k=length))
            )
            address, *fragment = wanted.partition("#")
            posted = address + ("&" if "?" in address else "?") + "fbclid=1" + "".join(fragment)
            (sighting,) = sightings_of([PostedLink(posted)], built_in_rules())
            assert spelled_out(sighting).text == clean_text(posted) == wanted


@pytest.mark.parametrize("fragment", ["#History", "#History:~:text=ebb", "#/inbox:~:text=ebb"])
async def test_every_way_gives_one_link_with_its_fragment(chat, fragment):
    posted, given = TRACKED + fragment, LINK + fragment
    answer = chat.answer(await chat.post("ana", posted))
    assert answer == f"{given} · trackers removed · new here"
    for command in "/stories", f"/check {posted}":
        reply = await chat.command("ben", command)
        assert [word for word in reply.split() if LINK in word] == [given]
    (inline,) = await chat.inbox.preview(ROOM, links_in(posted))
    assert inline.url == given
    await chat.command("admin", "/settings original replace")
    await chat.post("cy", posted)
    (repost,) = (m for m in chat.platform.messages.values() if m.nonce.startswith("repost"))
    assert given in repost.text


async def test_a_short_links_target_keeps_its_own_fragment(chat):
    short, target = "https://bit.ly/a", f"{LINK}#/inbox"
    chat.core.reader.readings[short] = Reading(resolved_url=target)
    assert chat.answer(await chat.post("ana", f"{short}#comments")).startswith(f"{target} · ")


@pytest.mark.parametrize("fragment", ["#token=abc", "#History:~:text=a&token=abc"])
async def test_a_secret_in_a_fragment_stays_secret(chat, fragment):
    assert chat.answer(await chat.post("ana", TRACKED + fragment)) is None
    assert await chat.count("sighting") == 0
