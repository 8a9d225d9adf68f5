"""When a shared title makes two links one story. The cases are model-written."""

import pytest

from bot.model import HOUR
from bot.records import Sighting, StoredPost, StoredSighting
from bot.stories.keys import derive
from bot.stories.matching import Match, Reason, is_repeat, same_story
from bot.stories.shelf import dedupe_stories
from tests.support.chat import built_in_rules

HEADLINE = "Divers raise the bell of a lost mail steamer"


def copy(number, link, title=HEADLINE, hours=0):
    facts = Sighting(0, f"https://{link}", page_title=title, site_wide=False)
    post = StoredPost(number, 1, number, "ana", "ana", hours * HOUR)
    return StoredSighting(number, post, derive(facts, built_in_rules()), None)


def reason(one, other, title=HEADLINE, hours=2):
    return same_story(copy(1, one, title), copy(2, other, title, hours), built_in_rules())


@pytest.mark.parametrize(
    ("one", "other", "moved"),
    [
        ("/sea/bell-is-raised", "/news/local/bell-is-raised.html", True),
        ("/blog/bell-is-raised", "/2031/05/bell-is-raised", True),
        ("/2031/05/sea/bell-is-raised", "/2031/05/uk/bell-is-raised", True),
        ("/bell", "/us/en-gb/bell", True),
        ("/bell.php", "/bell", True),
        ("/2031/05/02/bell-is-raised", "/2031/05/09/bell-is-raised", False),
        ("/2031/may/02/bell-is-raised", "/2031/jun/02/bell-is-raised", False),
        ("/v1/bell-is-raised", "/v2/bell-is-raised", False),
        ("/a/bell-is-raised?id=1", "/b/bell-is-raised?id=2", False),
        ("/oars/overview", "/sails/overview", False),
    ],
)
def test_a_moved_slug_matches_after_the_first_day(one, other, moved):
    found = reason(f"ep.example{one}", f"ep.example{other}", hours=100)
    assert found == (Reason.HEADLINE if moved else None)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ep.example/incidents/k2m9xq", "ep.example/incidents/p7x1cd"),
        ("ep.example/dock-talk-81234", "ep.example/dock-talk-81299"),
        ("thehill.com/a/4999123-dock-talk", "thehill.com/b/4999124-more-dock-talk"),
        ("ep.example/log#2031-05-02", "ep.example/log"),
        ("doi.org/10.1177/ab.12", "journal.example/doi/10.1177/ab.13"),
    ],
)
def test_two_items_never_match_by_their_title(one, other):
    assert reason(one, other) is None


@pytest.mark.parametrize(
    "title",
    [
        *("Harbour Master Tycoon 2 review", "Review: The Keeper of the Northern Light"),
        *("Lumo Phone 8 Pro Max im Test", "Recenzja: Harbour Master Tycoon"),
        *("The 10 best sea stories of 2031", "How to watch the harbour regatta"),
        "How to catch eels in Harbour Master Tycoon",
    ],
)
def test_a_title_that_any_outlet_would_write_matches_only_within_one(title):
    assert reason("ep.example/a/1", "cw.example/b/2", title) is None
    assert reason("ep.example/a/1", "ep.example/games/bell", title) is Reason.HEADLINE


@pytest.mark.parametrize(
    "title",
    [
        "Minister orders a ferry safety review",
        "Harbour Master Tycoon review: a slow and lovely game",
        "Worst storm in forty years closes the harbour",
        "How to keep a tide clock honest in a damp shed",
    ],
)
def test_a_headline_with_such_words_still_matches_across_sites(title):
    assert reason("ep.example/a/1", "cw.example/b/2", title) is Reason.HEADLINE


@pytest.mark.parametrize(("hours", "repeats"), [(19, True), (21, False)])
def test_a_profile_repeats_only_as_a_home_page_does(hours, repeats):
    first, again = copy(1, "t.me/harbour"), copy(2, "t.me/harbour", hours=hours)
    assert is_repeat(again, Match(first, Reason.LINK)) == repeats


def test_the_shelf_shows_the_original_rather_than_its_archived_copy():
    copies = [copy(1, "archive.ph/newest/ep.example/a/1"), copy(2, "ep.example/a/1", hours=1)]
    (story,) = dedupe_stories(copies, built_in_rules())
    assert story.best.sighting.url == "https://ep.example/a/1"
