"""Mirrors have their platform's trackers and keys. The cases are model-written."""

import pytest

from bot import canonical_url
from bot.links import load_rules, mirrors
from bot.stories.addresses import address_key, is_front_page
from tests.support.chat import built_in_rules

# A post on its platform, its link on a mirror, and a tracker of the platform's.
POSTS = """
    x.com/ana/status/18 d.fxtwitter.com/ana/status/18.mp4 s=20
    x.com/ana/status/18 fixupx.com/ana/status/18/photo/2/ja t=Zq4LmT8vNc
    x.com/ana/status/18 nitter.poast.org/ana/status/18?cursor=Ab s=46
    instagram.com/p/Cx1 g.ddinstagram.com/p/Cx1/2?direct=true igsh=cW
    tiktok.com/@ana/video/73 a.tnktok.com/@ana/video/73?hq=true _t=8kQ
    vm.tiktok.com/ZM1/ vm.vxtiktok.com/ZM1/ _r=1
    redd.it/1ab2c old.rxddit.com/r/tea/comments/1ab2c/flush/ share_id=Zq4
    reddit.com/r/tea/s/Ab1 vxreddit.com/r/tea/s/Ab1 share_id=Zq4
    bsky.app/profile/a.example/post/3lk r.bskx.app/profile/a.example/post/3lk/1 ref_src=embed
    threads.net/@ana/post/Cx1 fixthreads.net/@ana/post/Cx1 xmt=AQ
    youtu.be/Fy_7-kLm0Qa yewtu.be/watch?v=Fy_7-kLm0Qa&listen=1&t=42 si=Ab
    youtube.com/shorts/Fy_7-kLm0Qa koutu.be/Fy_7-kLm0Qa?direct si=Ab
    pixiv.net/artworks/12 www.phixiv.net/en/artworks/12/2 utm_source=a
    facebook.com/reel/12 facebed.com/reel/12 s=Ab
    ana.tumblr.com/post/123456789 ana.tpmblr.com/post/123456789 source=share
    clips.twitch.tv/Tide-Ab1 fxtwitch.seria.moe/clip/Tide-Ab1 tt_medium=share
    open.spotify.com/track/4uL fxspotify.com/track/4uL si=Ab
    furaffinity.net/view/12/ xfuraffinity.net/view/12?full utm_source=a
"""


def key(link):
    return address_key(canonical_url(f"https://{link}"))


@pytest.mark.parametrize("row", POSTS.strip().splitlines(), ids=lambda row: row.split()[1])
def test_a_mirror_loses_the_trackers_and_shares_the_key(row):
    post, mirror, tracker = row.split()
    link = f"https://{mirror}"
    assert canonical_url(f"{link}{'&' if '?' in link else '?'}{tracker}") == link
    assert key(mirror) == key(post)
    assert not built_in_rules().is_redirector(link)  # or a visit would replace it


def test_what_is_not_a_mirrors_post_keeps_its_own_key():
    links = """x.com/ana/status/18 notfxtwitter.com/ana/status/18 x.com fxtwitter.com
        fxtwitter.com.example/ana/status/18 ana.tpmblr.com/about ben.tpmblr.com/about"""
    assert len(set(map(key, links.split()))) == len(links.split())


def test_a_profile_on_a_mirror_is_a_front_page():
    assert is_front_page("https://xcancel.com/ana")


def test_only_preview_mirrors_are_told_as_such():
    assert mirrors.is_preview_mirror("https://d.FxTwitter.com/ana/status/18")
    for other in (
        "https://x.com/a",
        "https://xcancel.com/a",
        "https://fxtwitter.com@a.example/",
        "",
    ):
        assert not mirrors.is_preview_mirror(other)


def test_a_new_mirror_has_stored_keys_rebuilt(monkeypatch):
    before = built_in_rules().fingerprint
    monkeypatch.setitem(mirrors.table(), "fx.example", mirrors.Mirror("x.com", True))
    assert load_rules().fingerprint != before
