"""The transcript in the pseudo-language shows that no word of ours skips translation."""

import re

import pytest

from bot.text import Style
from bot.wording.catalogs import template_of
from bot.wording.languages import NAMES, PSEUDO
from tests.wording.transcript import shown, transcript
from tools import translations

MARKED = re.compile("⟦[^⟦⟧]*⟧")


@pytest.mark.slow
async def test_it_marks_every_word_of_ours_and_shows_every_sentence():
    replies = [reply for _, reply in await transcript(PSEUDO)]
    for reply in replies:
        ours = [s.text for line in reply.text for s in line.spans if s.style is Style.PLAIN]
        # Only a language's own name is the same in every language.
        ours += {b.label.removeprefix("✓ ") for b in reply.buttons} - {*NAMES.values()}
        assert [text for text in ours if re.search(r"[^\W\d]", MARKED.sub("", text))] == []

    seen = set(MARKED.findall("\n".join(row for reply in replies for row in shown(reply))))
    texts = [m.id if isinstance(m.id, str) else m.id[1] for m in translations.template() if m.id]
    pieces = {text: {f"⟦{words}⟧" for words, _ in template_of(text) if words} for text in texts}
    assert [text for text in texts if not pieces[text] <= seen] == []
