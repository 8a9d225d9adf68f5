import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.links.scan import exchanged, find_links

A = "https://a.example/x?id=7"
B = "http://b.example/y"
WIKI = "https://en.wikipedia.org/wiki/Mercury_(planet)"


def urls(text):
    return [found.url for found in find_links(text)]


@pytest.mark.parametrize(
    "around",
    [
        "{}",
        "see {} now",
        "{}.",
        "{}...",
        "{}, and",
        "really {}?!",
        "{}，很好（真的）",
        "<{}>",
        "({})",
        "(see {}).",
        "({}),then",
        "{})",
        "[{}]",
        '"{}"',
        "'{}',x",
        "“{}”",
        "«{}»",
        '<a href="{}">x</a>',
        "[label]({})",
        "[label](<{}>)",
        '[label]({} "hover")',
        "[a [b] c]({})!",
        "[https://label.example]({})",
        "[see https://label.example/a and more]({})",
        "*{}*",
        "**{}**",
        "**{}**and",
        "***read {}***.",
        "_{}_",
        "__read {}__",
        "~~{}~~",
        "**_{}._**",
        "||{}||",
        "||{}||and",
        "`{}`",
        "看这个{}，很好",
        "「{}」を見て",
        "（{}）。",
        "{}، نعم",
        "{}👍🏽",
        "\u200e{}\u200e",
        "\ufeff{}\r\n",
        "{}\x1b[0m",
    ],
)
@pytest.mark.parametrize("url", [A, WIKI, "https://youtu.be/aB3-dE5fG7_"])
def test_what_surrounds_a_link_is_not_part_of_it(around, url):
    assert urls(around.format(url)) == [url]


@pytest.mark.parametrize(
    "url",
    [
        "HTTPS://A.EXAMPLE/X",
        "https://ja.wikipedia.org/wiki/アラン・チューリング",
        "https://fa.wikipedia.org/wiki/می\u200cخواهم",
        "https://en.wikipedia.org/wiki/Moore's_law",
        "https://a.example/?f[]=1&g[a]",
        "https://a.example/?f=a|b||c",
        "https://a.example/__init__",
        "https://a.example/odd)one",
        "https://web.archive.org/web/*/https://a.example/*",
        "https://a.example/?all=https://b.example,https://c.example",
        "https://a.example/@1.5,-2.5,3z/data=!3m1",
        "http://[2001:db8::1]:8080/",
    ],
)
def test_odd_characters_inside_a_link_stay(url):
    assert urls(f"snake_case, 2 * 3 and *this* {url} too") == [url]


# The link ends at the "^".
ENDS = """
wiki.example/wiki/Oklahoma!^ wiki.example/wiki/K-On!!^, films.example/title/Airplane!^.
wiki.example/wiki/苹果（公司）^ wiki.example/wiki/《红楼梦》人物^。
baike.example/item/水星（行星）/12^
wiki.example/wiki/ラブライブ！^ wiki.example/wiki/Tide?a=1^! a.example^! a.example/status/123^!
a.example/the-ferry-is-back^! a.example/Rz9jG7U^（分享） a.example/b?id=7^（好）
wiki.example/wiki/苹果^）
a.example^很好 a.example/b?utm_source=x^很好看 a.example/b.html^を見て a.example/p/12345^에서
a.example/aB3-dE5fG7_^ดีมาก a.example/the-ferry这篇^ wiki.example/wiki/Win32s编程^
a.example/?q=iPhone手机^ a.example/blog/Vue3入门^ a.example/ubuntu20安装/^ a.example/a#step10安装^
a.example/b?c=A股&id=7^ a.example/中文/x12345号^
"""


@pytest.mark.parametrize("text", ENDS.split())
def test_a_title_keeps_its_marks_and_a_sentence_its_words(text):
    assert urls("see https://" + text.replace("^", "")) == ["https://" + text.partition("^")[0]]


def test_links_inside_a_sentence_without_spaces():
    assert urls(f"看{B}和{A}吧") == [B, A]


@pytest.mark.parametrize(("rest", "gap"), [("很好", " "), ("，好", " "), ("!", " "), (". So", "")])
def test_a_new_link_does_not_run_into_what_follows(rest, gap):
    assert exchanged(A + rest, find_links(A + rest), {A: B}) == B + gap + rest


@pytest.mark.parametrize("around", ["<{}>", "[label]({})"])
def test_a_delimited_link_keeps_its_last_character(around):
    url = "https://ja.wikipedia.org/wiki/君の名は。"
    assert urls(around.format(url)) == [url]


@pytest.mark.parametrize(
    "text", [f"{A} {B}", f"{A},{B}", f"{A}、{B}", f"[a]({A})[b]({B})", f"[{A}] [b]({B})"]
)
def test_several_links(text):
    assert urls(text) == [A, B]


@pytest.mark.parametrize("text", ["", "a.example", "https://", "https://...", "ftp://a.example"])
def test_no_link(text):
    assert urls(text) == []


@pytest.mark.parametrize(
    ("flag", "text", "expected"),
    [
        ("spoiler", f"||{A}|| {B}", [True, False]),
        ("spoiler", f"||it ends\nso: [a](<{A}>) and {B}||", [True, True]),
        ("spoiler", f"||a|| {A} ||b||", [False]),
        ("spoiler", f"a || {A}", [False]),
        ("spoiler", rf"\|| {A} ||", [False]),
        ("spoiler", f"`||` {A} ||{B}||", [False, True]),
        ("quoted", f"> {A}\n{B}", [True, False]),
        ("quoted", f"{A}\r\n> {B}", [False, True]),
        ("quoted", f">>> {A}\n\n{B}", [True, True]),
        ("quoted", f"a > {A}\n>{B}", [False, False]),
        ("quoted", f"```\n>>> 1 + 1\n```\n{A}", [False]),
        ("code", f"`curl {A}` {B}", [True, False]),
        ("code", f"``a ` {A}`` {B}", [True, False]),
        ("code", f"```sh\n` {A}\n```{B}", [True, False]),
        ("code", f"it`s {A}", [False]),
        ("code", rf"\`{A}\`", [False]),
        ("code", rf"`C:\` {A} `b`", [False]),
    ],
)
def test_flags(flag, text, expected):
    assert [getattr(found, flag) for found in find_links(text)] == expected


PIECES = [A, "http://", "](", "> ", "||", "```", *"[]()<>*_~`|\\\n .,'a。"]


@pytest.mark.slow
@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.characters()).map("".join))
def test_links_are_ordered_slices_of_the_text(text):
    position = 0
    for found in find_links(text):
        assert position <= found.start < found.end
        assert text[found.start : found.end] == found.url
        position = found.end


@pytest.mark.parametrize("piece", ["[", "[](", "<http://a，", "(", "` ``", "||", "*_", " ", ")"])
def test_a_flood_of_marks_does_not_hide_a_link(piece):
    assert urls(f"{piece * 30_000}\n{A}")[-1] == A


@pytest.mark.parametrize(
    ("before", "link", "after"),
    [
        ("", "https://blog.example/@ana/Next-js로-블로그-만들기", ""),
        ("", "https://blog.example/2031/05/iPhone15Proレビュー", ""),
        ("これ見て", "https://blog.example/entry/Pythonの使い方", ""),
        ("", "https://shop.example/list?utm_source=x&brand=Apple手机", ""),
        ("follow ", "https://code.example/Harbour", "!"),
    ],
)
def test_a_name_goes_on_in_another_script_and_takes_no_exclamation(before, link, after):
    assert [found.url for found in find_links(before + link + after)] == [link]
