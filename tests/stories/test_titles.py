"""The title key and its guards. The cases are model-written."""

import unicodedata

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bot.stories.folding import title_key
from bot.stories.generic import is_generic
from bot.stories.titles import story_key

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

ALIKE = {
    "case": ("Ferry Returns To Service", "ferry returns to service"),
    "sharp s": ("STRASSE GESPERRT", "Straße gesperrt"),
    "final sigma": ("ΦΩΣ ΚΑΙ ΓΗ", "φως και γη"),
    "cyrillic case": ("ПАРОМ ВЕРНУЛСЯ", "Паром вернулся"),
    "dotted capital": ("İzmir ferry returns", "izmir ferry returns"),
    "turkish capitals": ("YENİ İSKELE YARIN AÇILIYOR", "Yeni iskele yarın açılıyor"),
    "turkish title case": ("Irmak Kıyısında İlk Gün", "Irmak kıyısında ilk gün"),
    "turkish with a foreign name": (
        "Yeni iPhone ve IBM Çipi Çıktı",
        "Yeni iPhone ve IBM çipi çıktı",
    ),
    "decomposed": ("Cafe\u0301 reopens", "Café reopens"),
    "decomposed hangul": (unicodedata.normalize("NFD", "여객선 운항"), "여객선 운항"),
    "ligature": ("Oﬃce ﬂoods", "Office floods"),
    "full width": ("ＡＩ搭載、５％値上げ", "AI搭載 5%値上げ"),
    "half-width kana": ("ﾌｪﾘｰが再開", "フェリーが再開"),
    "bold letters": ("𝗙𝗲𝗿𝗿𝘆 returns", "Ferry returns"),
    "other digits": ("٢٥ قارباً", "25 قارباً"),
    "persian keyboard": ("کشتی", "كشتي"),
    "quotes": ("“It’s back,” says mayor", "'It's back', says mayor"),
    "quoted number": ("“Route 66” reopens", "Route 66 reopens"),
    "guillemets": ("« Enfin ! » dit-elle", "Enfin, dit-elle"),
    "book marks": ("《渡口》上映", "「渡口」上映"),
    "inverted marks": ("¿Vuelve el ferri?", "Vuelve el ferri"),
    "ellipsis": ("Ferry returns…", "Ferry returns..."),
    "ellipsis inside": ("Ferry returns...again", "Ferry returns… again"),
    "dash or colon": ("Ferry — back at last", "Ferry: back at last"),
    "dash before a number": ("Ferry - 10 facts", "Ferry: 10 facts"),
    "unspaced em dash before a number": ("Ferry—10 facts", "Ferry: 10 facts"),
    "chinese dash before a number": ("渡口——10个故事", "渡口：10个故事"),
    "hyphenated model": ("F-16 lands", "F16 lands"),
    "hyphenated letter": ("E-bike and X-ray", "E bike and X ray"),
    "dash after a letter": ("Plan B—what next", "Plan B: what next"),
    "dashes in a range": ("Won 3–1", "Won 3-1"),
    "spaced range": ("Won 3 - 1", "Won 3-1"),
    "colon between numbers": ("Budget 2031: 5 changes", "Budget 2031 – 5 changes"),
    "comma between numbers": ("In 2031, 5 ferries", "In 2031 5 ferries"),
    "true minus": ("Down to −4", "Down to -4"),
    "spaced percent": ("Up 5\u202f%", "Up 5%"),
    "abbreviation": ("U.S. ferry", "US ferry"),
    "brackets": ("[Video] Ferry (again)", "Video: Ferry again"),
    "hashtag": ("#Ferry returns", "Ferry returns"),
    "zero width": ("Fer\u200bry\u2060 re\u00adturns\ufeff", "Ferry returns"),
    "direction marks": ("\u202bعبارة\u202c\u200f", "عبارة"),
    "tatweel": ("عبـــارة", "عبارة"),
    "half space": ("می\u200cرود", "می رود"),
    "variation selector": ("葛\U000e0100飾区", "葛飾区"),
    "emoji": ("⛴️ Ferry returns 👩🏽‍✈️🇳🇴", "Ferry returns"),
    "emoji that folds to a letter": ("ℹ️ Ferry returns", "Ferry returns"),
    "arrow emoji": ("➡️ Ferry returns ▶", "Ferry returns"),
    "registered mark": ("Ferrygo® returns", "Ferrygo returns"),
}

DIFFERENT = {
    "c sharp": ("Parsing in C#", "Parsing in C"),
    "c plus plus": ("Parsing in C++", "Parsing in C#"),
    "f sharp": ("F# in a day", "F in a day"),
    "flat": ("Sonata in B♭", "Sonata in B"),
    "dot net": ("Why .NET wins", "Why net wins"),
    "a star": ("A* search", "A search"),
    "plus in a name": ("Streamo+ raises prices", "Streamo raises prices"),
    "rating": ("Cut to AA- today", "Cut to AA today"),
    "blood type": ("Type O- needed", "Type O needed"),
    "decimal": ("Version 2.4", "Version 24"),
    "place of the point": ("Version 1.12", "Version 11.2"),
    "point or comma": ("1,500 tonnes", "1.500 tonnes"),
    "range": ("Parts 1-3", "Parts 13"),
    "range or decimal": ("Up 1-3 points", "Up 1.3 points"),
    "time": ("At 1:30", "At 130"),
    "fraction": ("1/2 price", "12 price"),
    "mixed fraction": ("1½ hours", "11/2 hours"),
    "two numbers": ("Top 10 20 times", "Top 1020 times"),
    "exponent": ("10² cases", "102 cases"),
    "bare decimal": ("Up .5 points", "Up 5 points"),
    "minus": ("Growth at -2%", "Growth at 2%"),
    "minus first": ("-5 tonight", "5 tonight"),
    "minus as an en dash": ("Down to –5", "Down to 5"),
    "minus before money": ("Balance: -$40", "Balance: $40"),
    "minus in japanese": ("気温－３度", "気温３度"),
    "plus or minus": ("Index +3", "Index -3"),
    "currency": ("Fined €5m", "Fined £5m"),
    "percent": ("Up 5%", "Up 5"),
    "per mille": ("Up 5‰", "Up 5%"),
    "degrees": ("Turn 90°", "Turn 90"),
    "comparison": ("Why a < b", "Why a > b"),
    "inequality": ("P = NP", "P ≠ NP"),
    "feet or inches": ("A 6' wave", 'A 6" wave'),
    "stars": ("Review ★★☆☆☆", "Review ★★★★☆"),
    "accent": ("Un año más", "Un ano más"),
    "vietnamese tone": ("Bán nhà", "Bàn nhà"),
    "devanagari vowel": ("कम बारिश", "काम बारिश"),
    "arabic vowel": ("عَلَم", "عِلْم"),
    "dotless i": ("Kır evi", "Kir evi"),
    "short i": ("Мой дом", "Мои дом"),
    "long vowel": ("ビル火災", "ビール火災"),
}

STORY = "https://post.example/2031/ferry"
HEADLINE = "Night ferry returns after ten years"

REFUSED = {
    "empty": ("", None, STORY),
    "only signs": ("🎉🎉🎉 !!! ——— ??? 🎉🎉🎉 ……… ***", None, STORY),
    "nineteen letters": ("Night ferry is back too", None, STORY),
    "nine wide characters": ("夜间渡轮今日起复航", None, STORY),
    "the site's name": (
        "Harbour and Estuary Evening Post",
        "Harbour and Estuary Evening Post",
        STORY,
    ),
    "the host": ("The Estuary Evening Post", None, "https://estuaryeveningpost.example/a"),
    "a home page": (HEADLINE, None, "https://post.example/"),
    "a language's home page": (HEADLINE, None, "https://post.example/en-gb/index.html"),
    "a wall that names its site": ("Subscribe to Tide Post to keep reading", "Tide Post", STORY),
    "a wall that spells its host": (
        "Log in to Tide Post to keep reading",
        None,
        "https://tidepost.example/a",
    ),
    "a profile": (HEADLINE, None, "https://t.me/harbour"),
    "an author": ("Harbour Weather Desk (@desk@sea.example)", None, STORY),
    "an author on a platform": ("Harbour Weather Desk (@desk) on Threads", None, STORY),
    "short without its label": ("BREAKING NEWS: Ferry is back", None, STORY),
    "lost in decoding": ("\ufffd\ufffd\ufffd Harbour Evening Post 2031", None, STORY),
}


@pytest.mark.parametrize(("one", "other"), ALIKE.values(), ids=ALIKE)
def test_two_spellings_share_a_key(one, other):
    assert title_key(one) == title_key(other) != ""


@pytest.mark.parametrize(("one", "other"), DIFFERENT.values(), ids=DIFFERENT)
def test_what_changes_meaning_changes_the_key(one, other):
    assert title_key(one) != title_key(other)


@pytest.mark.parametrize("case", REFUSED.values(), ids=REFUSED)
def test_a_guard_refuses(case):
    assert story_key(*case) is None


@pytest.mark.parametrize("title", [HEADLINE, "Night ferry is back soon", "夜间渡轮今日正式复航"])
def test_a_headline_of_twenty_characters_or_more_may_match(title):
    assert story_key(title, "Harbour Post", STORY) == title_key(title)


@pytest.mark.parametrize(
    "form",
    [
        *("WATCH: {}", "Breaking news - {}", "Opinion | {}", "[Video] {}", "🔴 LIVE: {}"),
        *("UPDATE 2-{}", "EXCLUSIVE: Video: {}", "{} (VIDEO)", "{} [pdf]", "{} – video"),
        *("Última hora: {}", "【速報】{}", "[속보] {}", "عاجل | {}", "PILNE! {}"),
    ],
)
def test_a_stock_label_is_no_part_of_the_story(form):
    assert story_key(form.format(HEADLINE), None, STORY) == title_key(HEADLINE)


@pytest.mark.parametrize(
    "form", ["Review: {}", "Fact check: {}", "Watch {}", "Altdorf: {}", "{} (Part 2)", "{} live"]
)
def test_other_words_around_a_headline_are(form):
    title = form.format(HEADLINE)
    assert story_key(title, None, STORY) == title_key(title)


@seeded
@given(st.text(st.characters()), st.none() | st.text())
def test_no_text_raises(title, site_name):
    is_generic(title)
    assert story_key(title, site_name, STORY) != ""


@seeded
@example("Type O- blood at -5, says .NET: a < b > c, 6' tall ★★☆")
@given(st.text("abcxyzABCéÉßςΣжЖ渡ｆ\u0301²½019 ,:!?()%$+-−.#*~'\"<>/|★"))
def test_a_key_is_its_own_key(title):
    assert title_key(title_key(title)) == title_key(title)


@seeded
@given(st.text(st.characters(max_codepoint=0xD7FF, exclude_categories=["Cn"])))
def test_composed_and_decomposed_text_share_a_key(title):
    composed, decomposed = (unicodedata.normalize(form, title) for form in ("NFC", "NFD"))
    assert title_key(composed) == title_key(decomposed)


@seeded
@given(st.text("abc XYZ 12-.#$"), st.sampled_from("\u200b\u200d\u00ad\u2060\ufe0f"))
def test_invisible_characters_change_nothing(title, invisible):
    assert title_key(invisible.join(title)) == title_key(title)
