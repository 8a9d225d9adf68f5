"""A link in another script is shown readable, and nothing misleading comes of that."""

from urllib.parse import quote

import pytest

from bot.chat.layout import readable

WIKI = "https://ru.wikipedia.org/wiki/"


@pytest.mark.parametrize(
    "text", ["Война_и_мир", "東京タワー", "القاهرة", "हिन्दी", "café–bar", "น้ำ"]
)
def test_writing_is_decoded(text):
    assert readable(quote(text)) == text


@pytest.mark.parametrize(
    "hidden", [*"\u202e\u200b\u200d\u2066\u00ad\u00a0\u3164\ufe0f\u034f\u0085／∕⁄．＠ａ𝐚😀 /%?#"]
)
def test_what_is_invisible_or_imitates_something_stays_escaped(hidden):
    escaped = quote(hidden, safe="")
    assert readable(f"{quote('да')}{escaped}{quote('нет')}") == f"да{escaped}нет"


def test_bytes_that_are_not_utf8_stay_escaped():
    assert readable("%C2%EE%E9%ED%E0") == "%C2%EE%E9%ED%E0"


async def test_the_label_is_readable_and_the_target_exact(chat):
    url, anchor = WIKI + quote("Война_и_мир"), quote("Сюжет_" + "\u200b" * 9)
    link, *_ = chat.answer(await chat.post("ana", f"{url}?fbclid=1#{anchor}")).split(" · ")
    assert link == f"ru.wikipedia.org/wiki/Война_и_мир#Сюжет_{'%E2%80%8B' * 9} <{url}#{anchor}>"


async def test_a_host_is_never_decoded(chat):
    post = await chat.post("ana", "https://аррӏе.example/путь?fbclid=1")
    assert chat.answer(post).startswith("xn--80ak6aa92e.example/путь <https://xn--")
