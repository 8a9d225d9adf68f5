"""The address key, known ids and home pages. The cases are model-written."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot import canonical_url
from bot.stories import lists
from bot.stories.addresses import (
    address_key,
    home_page,
    is_front_page,
    is_home_page,
    item_id,
    own_domains,
)

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

SPELLINGS = {
    "scheme and host": """post.example/a http://post.example/a www.post.example/a m.post.example/a
        POST.example:443/a post.example./a""",
    "end of the path": "post.example/a post.example/a/ post.example/a/index.html",
    "index files": "post.example/a/ post.example/a/index.php post.example/a/Default.aspx",
    "doubled slashes": "post.example/a/b post.example//a//b//",
    "a slug's ending": "post.example/night-ferry post.example/night-ferry.html",
    "a dated word": "post.example/2031/05/knots post.example/2031/05/knots.htm",
    "a platform's own edition": "ana.substack.com/p/a m.ana.substack.com/p/a",
    "blogger": "post.example/2031/05/ferry.html post.example/2031/05/ferry.html?m=1",
    "editions": "www.cnn.com/2031/a/index.html edition.cnn.com/2031/a lite.cnn.com/2031/a",
    "doi": """doi.org/10.1177/Ab.12 dx.doi.org/10.1177%2Fab.12 journal.example/doi/10.1177/ab.12
        journal.example/doi/full/10.1177/ab.12 journal.example/doi/epdf/10.1177/ab.12?download=true
        link.springer.com/content/pdf/10.1177/ab.12.pdf frontiersin.org/articles/10.1177/ab.12/full
        journals.plos.org/plosone/article?id=10.1177/ab.12""",
    "nature": "nature.com/articles/s41586-031-1 nature.com/articles/s41586-031-1.pdf"
    " doi.org/10.1038/s41586-031-1",
    "rfc": """rfc-editor.org/rfc/rfc9110 rfc-editor.org/rfc/rfc9110.txt ietf.org/rfc/rfc9110.txt
        datatracker.ietf.org/doc/html/rfc9110 tools.ietf.org/html/rfc9110""",
    "npr": "npr.org/sections/a/2031/05/02/nx-s1-5999123/b text.npr.org/nx-s1-5999123",
    "stack exchange": "unix.stackexchange.com/questions/71/a unix.stackexchange.com/q/71",
    "mastodon": "mas.to/@ana/113000000000000001 mas.to/users/ana/statuses/113000000000000001",
    "root": "post.example post.example/index.html www.post.example/#/",
    "parameter order": "post.example/a?x=1&y=2 post.example/a/?y=2&x=1&",
    "escapes": "post.example/~é?q=a+b post.example/%7E%c3%a9?q=a%20b",
    "international host": "bücher.example/a xn--bcher-kva.example/a",
    "start time": "tv.example/v/7 tv.example/v/7?t=1m30s tv.example/v/7#t=90s",
    "media file": "tv.example/7.mp3 tv.example/7.mp3#t=90",
    "gift on any site": """post.example/night-ferry-is-back
        post.example/night-ferry-is-back?giftToken=Zk81mQp2x
        post.example/night-ferry-is-back?gift=Qa7-Lm20vv""",
    "showcase pass": "a.example/b a.example/b?gaa_at=la&gaa_n=AQx&gaa_ts=72c1&gaa_sig=Vb3",
    "new york times": "nytimes.com/2031/a.html nytimes.com/2031/a.html?unlocked_article_code=1.k",
    "wall street journal": "wsj.com/a/b-12 www.wsj.com/a/b-12?st=k3&reflink=share",
    "bloomberg": "bloomberg.com/news/a bloomberg.com/news/a?accessToken=ey.J",
    "medium": "medium.com/@ana/ferry-0123456789ab?sk=f00 medium.com/p/0123456789ab",
    "wikipedia": "en.wikipedia.org/wiki/Ferry_(boat) en.m.wikipedia.org/wiki/Ferry_%28boat%29",
    "youtube": """youtu.be/Fy_7-kLm0Qa youtu.be/Fy_7-kLm0Qa?t=42 youtube.com/shorts/Fy_7-kLm0Qa
        m.youtube.com/watch?app=desktop&v=Fy_7-kLm0Qa music.youtube.com/watch?v=Fy_7-kLm0Qa
        youtube.com/watch?v=Fy_7-kLm0Qa&list=PL1&index=3 youtube.com/watch?v=Fy_7-kLm0Qa#t=42
        youtube.com/live/Fy_7-kLm0Qa www.youtube-nocookie.com/embed/Fy_7-kLm0Qa?start=42
        youtube.com/v/Fy_7-kLm0Qa youtube.com/watch/?v=Fy_7-kLm0Qa""",
    "x": """x.com/ana/status/1801 twitter.com/Ana/status/1801?s=20 x.com/i/web/status/1801
        mobile.twitter.com/ana/statuses/1801 x.com/i/status/1801 x.com/ana/status/1801/photo/1
        fxtwitter.com/ana/status/1801 xcancel.com/ana/status/1801#m""",
    "reddit": """reddit.com/r/boats/comments/1ab2c/night_ferry/ redd.it/1ab2c
        old.reddit.com/r/Boats/comments/1ab2c reddit.com/comments/1ab2c/?sort=top
        np.reddit.com/r/boats/comments/1ab2c/other_words/ reddit.com/gallery/1ab2c""",
    "reddit comment": """reddit.com/r/boats/comments/1ab2c/night_ferry/k9z/?context=3
        reddit.com/r/boats/comments/1ab2c/comment/k9z""",
    "arxiv": """arxiv.org/abs/3101.01234 arxiv.org/abs/3101.01234v2 arxiv.org/pdf/3101.01234
        arxiv.org/pdf/3101.01234v1.pdf#page=3 export.arxiv.org/abs/3101.01234?context=cs
        arxiv.org/html/3101.01234v3/""",
    "old arxiv": "arxiv.org/abs/hep-th/9901001 arxiv.org/pdf/hep-th/9901001v2.pdf",
    "amazon": """amazon.co.uk/dp/B0FERRY123 amazon.co.uk/Toy-Ferry/dp/B0FERRY123/ref=sr_1?th=1
        smile.amazon.co.uk/gp/product/B0FERRY123 amazon.co.uk/gp/aw/d/B0FERRY123
        amazon.co.uk/-/de/dp/B0FERRY123?smid=A1 amazon.co.uk/exec/obidos/ASIN/B0FERRY123""",
    "vimeo": "vimeo.com/7001#t=30s player.vimeo.com/video/7001",
    "instagram": "instagram.com/p/Cx1-a/ instagram.com/reel/Cx1-a instagram.com/ana/p/Cx1-a",
    "github": "github.com/Ana/Tug github.com/ana/tug.git github.com/ana/tug?tab=readme-ov-file",
}

LOOKALIKES = {
    "case of the path": "post.example/aB post.example/Ab",
    "subdomain": "post.example/a blog.post.example/a de.post.example/a",
    "members named m": "m.tumblr.com/about amp.tumblr.com/about www.tumblr.com/about",
    "more members": "mobile.github.io/a m.github.io/a www.amp.github.io/a github.io/a",
    "a day's archive": "post.example/2031/05/23 post.example/2031/05/23.html",
    "github's own pages": """github.com/codespaces/new?repo=1 github.com/codespaces/new?repo=2
        github.com/issues/assigned?q=a github.com/issues/assigned?q=b
        github.com/copilot/share?id=1 github.com/copilot/share?id=2""",
    "an app's events": """apps.apple.com/app/id15 apps.apple.com/app/id15?eventid=1
        apps.apple.com/app/id15?see-all=reviews store.steampowered.com/app/15
        store.steampowered.com/app/15?emclan=7&emgid=1""",
    "vouchers": """shop.example/a-voucher-just-for-you?giftCode=Zk81mQp2x
        shop.example/a-voucher-just-for-you?giftCode=Qa7-Lm20vv
        shop.example/gutschein/tee-fuer-ein-jahr?gift=Zk81mQp2x
        shop.example/gutschein/tee-fuer-ein-jahr?gift=Qa7-Lm20vv""",
    "a site named m": "m.me/ana me/ana",
    "port": "post.example/a post.example:8443/a",
    "file names": "post.example/a post.example/a.html post.example/a/myindex.html",
    "other formats": "post.example/night-ferry post.example/night-ferry.pdf",
    "m on other pages": "forum.example/read?m=1 forum.example/read?m=0 forum.example/read",
    "wiki titles": "w.example/wiki/Index.php w.example/wiki/index.php w.example/wiki",
    "dois": """journal.example/doi/10.1177/ab.12 journal.example/doi/10.1177/ab.13
        journal.example/doi/suppl/10.1177/ab.12 journal.example/doi/10.1177/ab.12/figure/1""",
    "stack exchange": "unix.stackexchange.com/q/71 math.stackexchange.com/q/71 superuser.com/q/71",
    "escaped slash": "post.example/a/b post.example/a%2Fb",
    "unknown parameter": "post.example/a post.example/a?id=1 post.example/a?id=2 post.example/a?id",
    "swapped values": "post.example/a?x=1&y=2 post.example/a?x=2&y=1 post.example/a?x=1%26y=2",
    "repeated parameter": "post.example/a?to=1&to=2 post.example/a?to=2&to=1",
    "topic number": "forum.example/viewtopic.php?t=1 forum.example/viewtopic.php?t=2",
    "offset": "forum.example/a?start=20 forum.example/a?start=40",
    "gift as the id": "shop.example/redeem?gift=Zk81mQp2x shop.example/redeem?gift=Qa7-Lm20vv",
    "gift as a product": "shop.example/ideas-for-a-dad?gift=1 shop.example/ideas-for-a-dad?gift=2",
    "route": "app.example/#/a app.example/#/b app.example/",
    "youtube": """youtu.be/Fy_7-kLm0Qa youtu.be/fy_7-kLm0Qa youtube.com/playlist?list=PL1
        youtube.com/embed/videoseries?list=PL2 youtube.com/embed/videoseries?list=PL3
        youtube.com/watch?v=Fy_7-kLm0Qa&lc=Ug1 tv.example/watch?v=Fy_7-kLm0Qa""",
    "x": "x.com/ana/status/1801 x.com/ana/status/1802 x.com/ana/status/1801/quotes x.com/ana",
    "reddit": """reddit.com/r/boats/comments/1ab2c/a reddit.com/r/boats/comments/1ab2d/a
        reddit.com/r/boats/comments/1ab2c/a/k9z reddit.com/r/boats i.redd.it/1ab2c""",
    "arxiv": "arxiv.org/abs/3101.0123 arxiv.org/abs/3101.01234",
    "amazon": """amazon.com/dp/B0FERRY123 amazon.de/dp/B0FERRY123 amazon.com/dp/B0FERRY124
        amazon.com/product-reviews/B0FERRY123 amazon.post.example/dp/B0FERRY123""",
    "album tracks": "music.apple.com/us/album/a/10?i=11 music.apple.com/us/album/a/10?i=12",
    "video parts": "bilibili.com/video/BV1ab bilibili.com/video/BV1ab?p=2",
}


def url(text):
    return canonical_url(text if "://" in text else f"https://{text}")


def keys(texts):
    return [address_key(url(text)) for text in texts.split()]


@pytest.mark.parametrize("spellings", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings_of_one_address_share_a_key(spellings):
    assert len(set(keys(spellings))) == 1, keys(spellings)


@pytest.mark.parametrize("pages", LOOKALIKES.values(), ids=LOOKALIKES)
def test_different_pages_have_different_keys(pages):
    assert len(set(keys(pages))) == len(keys(pages)), keys(pages)


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("youtu.be/Fy_7-kLm0Qa", ("youtube.com", "Fy_7-kLm0Qa")),
        ("twitter.com/ana/status/1801/quotes", ("x.com", "1801")),
        ("amazon.de/dp/B0FERRY123", ("amazon.com", "b0ferry123")),
        ("news.ycombinator.com/item?id=7", ("news.ycombinator.com", "7")),
        ("youtube.com/@ana", None),
        ("post.example/watch?v=7", None),
    ],
)
def test_known_ids(link, expected):
    assert item_id(url(link)) == expected


@pytest.mark.parametrize("end", ["", "index.php", "home", "pt-BR/", "us/en/", "?lang=de", "#/"])
def test_a_home_page(end):
    assert is_home_page(url(f"post.example/{end}"))


@pytest.mark.parametrize("end", ["a", "?p=7", "index.php?id=7", "#/note/7", "en/ferry", "go"])
def test_not_a_home_page(end):
    assert not is_home_page(url(f"post.example/{end}"))


FRONT_PAGES = """post.example/en/ t.me/harbour t.me/s/harbour t.me/+Ab-c1 t.me/joinchat/Ab1
    t.me/tide_bot?start=x t.me/tide_bot/app?startapp=x t.me/boost/harbour t.me/boost?c=12
    t.me/harbour?boost youtube.com/@harbour?sub_confirmation=1 m.youtube.com/channel/UC1/videos
    x.com/harbour instagram.com/har.bour/ vk.com/harbour vk.com/club12 tiktok.com/@harbour
    facebook.com/profile.php?id=12 uk.linkedin.com/in/ana whatsapp.com/channel/0029Va"""
NOT_FRONT_PAGES = """post.example/harbour t.me/harbour/12 t.me/s/harbour/12 t.me/tide_bot/12
    youtube.com/watch?v=a youtu.be/harbour x.com/harbour/status/12 x.com/search?q=a
    instagram.com/p/Cx1 vk.com/wall-1_2 vk.com/harbour?w=wall-1_2 vk.com/@harbour-new-ferry
    facebook.com/story.php?story_fbid=1 facebook.com/watch?v=1 tiktok.com/@harbour/video/1
    github.com/ana/tug medium.com/@ana/ferry-0123456789ab whatsapp.com/channel/0029Va/12"""


@pytest.mark.parametrize("link", FRONT_PAGES.split() + NOT_FRONT_PAGES.split())
def test_home_pages_profiles_channels_and_bots_are_front_pages(link):
    assert is_front_page(url(link)) == (link in FRONT_PAGES.split())


def test_a_site_owns_its_short_domains_both_ways():
    assert own_domains("youtu.be") == own_domains("youtube.com") >= {"youtu.be", "youtube.com"}
    assert own_domains("www.reddit.com") >= {"www.reddit.com", "redd.it", "rxddit.com"}
    assert "bskx.app" in own_domains("bsky.app")
    assert "t.co" not in own_domains("x.com")
    assert own_domains("music.youtube.com") == {"music.youtube.com"}
    assert own_domains("post.example") == {"post.example"}


def test_the_home_page_of_a_link_has_no_credentials():
    assert home_page("http://ana:pw@post.example:8080/a?b") == "http://post.example:8080/"


@pytest.mark.parametrize("name", lists.names("sites/*"))
def test_every_listed_pattern_captures_an_id(name):
    for entry in lists.load(name).get("site", ()):
        for pattern in entry.get("items", []) + entry.get("parts", []):
            assert re.compile(pattern).groups, entry["name"]


@seeded
@given(st.sampled_from(["", "https://youtube.com/", "https://amazon.de/"]), st.text())
def test_no_text_raises(start, rest):
    for function in (address_key, item_id, is_front_page, home_page):
        function(start + rest)


@pytest.mark.slow
@seeded
@given(
    st.dictionaries(st.text("abc", min_size=1), st.text("xyz019")), st.randoms(use_true_random=True)
)
def test_the_order_of_parameters_changes_nothing(parameters, random):
    pairs = [f"{name}={value}" for name, value in parameters.items()]
    orders = (pairs, random.sample(pairs, len(pairs)))
    assert len({address_key("https://post.example/a?" + "&".join(o)) for o in orders}) == 1
