import pytest

from bot.stories.addresses import original_of


@pytest.mark.parametrize(
    "copy",
    [
        "web.archive.org/web/20310502101500/https://post.example/a/b?id=7",
        "web.archive.org/web/20310502101500if_/http://post.example:80/a/b?id=7",
        "web.archive.org/web/2/post.example/a/b?id=7",
        "web.archive.org/web/https:/post.example/a/b?id=7",
        "archive.ph/2031.05.02-101500/https://post.example/a/b?id=7",
        "archive.is/newest/https://post.example/a/b?id=7",
        "archive.today/https%3A%2F%2Fpost.example%2Fa%2Fb%3Fid%3D7",
        "webcache.googleusercontent.com/search?q=cache:https://post.example/a/b?id=7",
    ],
)
def test_a_copy_names_its_original(copy):
    assert original_of(f"https://{copy}") == "https://post.example/a/b?id=7"


@pytest.mark.parametrize(
    "link",
    [
        "archive.ph/Ab3dE",
        "web.archive.org/web/2031*/post.example/a",  # the calendar of its copies
        "archive.org/details/post.example",
        "post.example/web/20310502101500/https://other.example/a",
    ],
)
def test_other_addresses_name_none(link):
    assert original_of(f"https://{link}") is None
