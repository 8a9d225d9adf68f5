"""Links that get no repeat notice, and their neighbours that do. The cases are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot import canonical_url
from bot.stories import lists
from bot.stories.addresses import never_repeats, site

EXEMPT = {
    "gifs": """tenor.com/view/wave-gif-12 media1.tenor.com/m/a/wave.gif giphy.com/gifs/wave-a1
        media.giphy.com/media/a1/giphy.gif i.imgur.com/a1B2c3D.gifv klipy.com/gifs/wave
        cdn.discordapp.com/emojis/12.webp""",
    "meetings": """us02web.zoom.us/j/123?pwd=a zoom.us/my/ana meet.google.com/abc-defg-hij
        teams.microsoft.com/l/meetup-join/19 meet.jit.si/Standup whereby.com/ana
        port.webex.com/port/j.php?MTID=m1 calendly.com/ana/30min zoom.us/meeting/register/tJ1""",
    "invites": """discord.gg/boats discord.com/invite/boats t.me/+AbC12 t.me/joinchat/AbC12
        chat.whatsapp.com/AbC12 signal.group/#CjQKI12 join.slack.com/t/port/shared_invite/zt-1
        m.me/ana""",
    "chat permalinks": """discord.com/channels/1/2/3 canary.discord.com/channels/@me/2/3
        t.me/c/123/45 port.slack.com/archives/C1/p2 matrix.to/#/!a:port.example/$b""",
    "daily games": """www.nytimes.com/games/wordle/index.html nytimes.com/games/connections
        nytimes.com/crosswords/game/mini nytimes.com/puzzles/spelling-bee worldle.teuteuf.fr
        www.linkedin.com/games/queens/ term.ooo framed.wtf""",
}

ORDINARY = {
    "the same company's articles": """zoom.us/pricing blog.zoom.us/new-rooms discord.com/blog/a
        slack.com/blog/a whereby.com/blog/a nytimes.com/2031/05/02/crosswords/wordle-review.html""",
    "a longer segment": "zoom.us/jobs nytimes.com/gamestop t.me/cityhall/45",
    "a longer host": "nottenor.com/view/a tenor.com.post.example/a",
    "named in the path": "post.example/tenor.com/view post.example/a?from=discord.gg",
    "a still picture": "i.imgur.com/a1B2c3D.png",
}


def cases(table):
    return [
        pytest.param(canonical_url(f"https://{link}"), id=f"{kind}: {link}")
        for kind, links in table.items()
        for link in links.split()
    ]


@pytest.mark.parametrize("url", cases(EXEMPT))
def test_posted_again_on_purpose(url):
    assert never_repeats(url)


@pytest.mark.parametrize("url", cases(ORDINARY))
def test_repeats_like_any_link(url):
    assert not never_repeats(url)


def test_every_listed_host_can_match():
    for entries in lists.load("exemptions").values():
        for host in (entry.partition("/")[0] for entry in entries):
            assert host in lists.listed_as(site(f"https://{host.replace('*', 'a')}/"))


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.text())
def test_no_path_makes_an_unlisted_site_exempt(path):
    assert not never_repeats(f"https://post.example/{path}")
