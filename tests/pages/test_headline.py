import subprocess
import sys

import pytest

from bot.pages.headline import without_site_name

URL = "https://tb.example/a/1"
HEADLINE = "Fjordbanen - siste tur | del 2"
SEPARATORS = [
    *(f" {sign} " for sign in "| - – — · • » « › :: : / // ~ ★ → -- > \\ _ * ― ‒".split()),  # noqa: SIM905
    *("|", "｜", "丨", "·", "—", "::", ": ", "：", "\u00a0-\u00a0", " - - "),
]


@pytest.mark.parametrize("separator", SEPARATORS)
@pytest.mark.parametrize("name", ["Nordre Avis", "晨光报", "קול הצפון", "Avis - Nord", "24.no"])
def test_the_declared_name_goes_from_either_end(separator, name):
    assert without_site_name(f"{HEADLINE}{separator}{name}", name, URL) == HEADLINE
    assert without_site_name(f"{name}{separator}{HEADLINE}", name, URL) == HEADLINE


@pytest.mark.parametrize(
    ("title", "name", "headline"),
    [
        ("老街修缮完工_晨光报", "晨光报", "老街修缮完工"),
        ("老街修缮完工-晨光报", "晨光报", "老街修缮完工"),
        ("【晨光报】老街修缮完工", "晨光报", "老街修缮完工"),
        ("Tides turn (Talbote)", "Talbote", "Tides turn"),
        ("Tides turn | TALBOTE | Talbote", "Talbote", "Tides turn"),
        ("Tides turn - Harbour Post", "The Harbour Post", "Tides turn"),
        ("Tides turn · L'Écho", "L’Écho", "Tides turn"),
        ("Donors with type O- | Talbote", "Talbote", "Donors with type O-"),
        ("Learning C++ - Talbote", "Talbote", "Learning C++"),
        ("Talbote | -12 degrees", "Talbote", "-12 degrees"),
        ("Talbote - «Wir backen» ", "Talbote", "«Wir backen»"),
        ("Talbote: 100 Jahre | Talbote", "Talbote", "Talbote: 100 Jahre"),
        ("Talbote", "Talbote", None),
        (" - Talbote", "Talbote", None),
        ("", None, None),
    ],
)
def test_only_the_name_and_its_separator_go(title, name, headline):
    assert without_site_name(title, name, URL) == headline


@pytest.mark.parametrize(
    ("suffix", "host"),
    [
        ("Folha do Cais", "folhadocais.example"),
        ("Lintas Desa", "news.lintasdesa.example"),
        ("The Harbour Post", "www.harbour-post.co.uk"),
        ("Harbour Post", "theharbourpost.example"),
        ("Tidal News", "news.tidal.example"),
        ("Tidal.example", "www.tidal.example"),
        ("Città Oggi", "cittaoggi.example"),
        ("Südbote", "suedbote.example"),
        ("L’Écho du Val", "echoduval.example"),
        ("Rod & Reel", "rodandreel.example"),
        ("Мост", "xn--l1aeje.example"),
        ("Salt Notes", "saltnotes.blogs.example"),
        ("X", "x.example"),
    ],
)
def test_a_suffix_that_spells_the_host_goes(suffix, host):
    assert without_site_name(f"Tides turn - {suffix}", None, f"https://{host}/a") == "Tides turn"


@pytest.mark.parametrize(
    "title",
    [
        "Building a canoe - Part 1",
        "Wochenmarkt zieht um – Altdorf",
        "Council criticises Talbote",
        "Talbote turns 100",
        "The case of the anti-Talbote",
        "Night train Paris–Talbote",
        "Thank you, Talbote",
        "Tides turn - Talbote readers react",
        "Tides turn - Talbote - Part 2",
        "Tides turn - News",
        "Tides turn - Example",
    ],
)
def test_nothing_else_goes(title):
    assert without_site_name(title, "Talbote", "https://news.talbote.example/a") == title


@pytest.mark.slow
def test_it_is_light_to_import():
    code = "import sys, bot.pages.headline; print({'aiohttp', 'selectolax'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
