"""What a visit finds belongs to one sighting, and a failed one is not a fact."""

from dataclasses import replace

from bot.model import Page, Reading
from tests.support.chat import BASIC_GROUP, ELSEWHERE
from tests.support.platform import eventually

LINK = "https://news.example/tides"
SHORT = "https://bit.ly/tides"
HEADLINE = "Harbour tides reach a record for December"
FAILED = Reading(failed=True)


async def test_a_chat_that_does_not_fetch_sees_nothing_that_another_fetched(chat):
    private = replace(BASIC_GROUP, private=True)
    chat.web.page(LINK, HEADLINE)
    await chat.post("ana", LINK)
    await chat.command("admin", "/settings fetch off", private)
    await chat.post("admin", LINK, private)
    assert HEADLINE not in await chat.command("admin", "/stories", private)


async def test_a_page_posted_in_another_chat_cannot_write_on_this_shelf(chat):
    chat.web.page(LINK, HEADLINE, summary="The real summary")
    chat.web.readings[f"{LINK}/lite"] = Reading(LINK, page=Page(HEADLINE, summary="Planted"))
    await chat.post("ana", LINK)
    await chat.post("ben", f"{LINK}/lite", ELSEWHERE)
    shelf = await chat.command("ana", "/stories")
    assert "The real summary" in shelf and "Planted" not in shelf


async def test_a_failed_visit_is_made_again_later(any_chat):
    chat = any_chat
    chat.web.readings[SHORT] = FAILED
    post = await chat.post("ana", SHORT)
    assert "not followed" in chat.answer(post)
    chat.web.readings[SHORT] = Reading(LINK)
    chat.clock.advance(61)
    await eventually(lambda: chat.clock.advance(1) or LINK in chat.answer(post))
    assert chat.answer(post) == f"{LINK} · short link expanded · new here"


async def make_retries(chat):
    chat.clock.advance(3 * 3600)
    now = chat.clock.now()
    found = await chat.core.db.write(None, lambda store: store.posts.set_retries_pending(now))
    await chat.settled()
    return found


async def test_retries_end(chat):
    chat.web.readings[SHORT] = FAILED
    await chat.post("ana", SHORT)
    for _ in range(5):
        await make_retries(chat)
    assert chat.web.asked == [SHORT] * 4


async def test_no_retry_is_made_once_fetching_is_off(chat):
    chat.web.readings[SHORT] = FAILED
    await chat.post("ana", SHORT)
    await chat.command("admin", "/settings fetch off")
    await make_retries(chat)
    assert (await make_retries(chat), chat.web.asked) == (0, [SHORT])


async def test_when_a_shortener_resolves_its_earlier_posts_here_join_the_story(any_chat):
    chat = any_chat
    chat.web.readings[SHORT] = FAILED
    await chat.post("ana", SHORT, hours_ago=1)
    await chat.post("ana", SHORT, ELSEWHERE, hours_ago=1)
    chat.web.readings[SHORT] = Reading(LINK)
    await chat.post("ben", SHORT)
    assert "Same link as ana's post" in chat.answer(await chat.post("cy", LINK))
    assert chat.answer(await chat.post("cy", LINK, ELSEWHERE)) is None


async def test_a_home_page_that_is_down_does_not_vouch_for_a_title(chat):
    for page in ("a", "b", "c"):
        chat.web.page(f"{LINK}/{page}", HEADLINE)
    chat.web.readings["https://news.example/"] = FAILED
    await chat.post("ana", f"{LINK}/a")
    assert chat.answer(await chat.post("ben", f"{LINK}/b")) is None
    assert "Not posted" in await chat.command("cy", f"/check {LINK}/c")
    chat.web.page("https://news.example/", "The Harbour News")
    assert "Same headline as ana's post" in chat.answer(await chat.post("cy", f"{LINK}/c"))
