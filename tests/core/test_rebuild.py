import pytest

from bot.history import rebuild
from bot.links import load_rules
from tests.support.chat import built_in_rules, open_chat


class Interrupted(Exception):
    pass


def interrupt(_):
    raise Interrupted


@pytest.mark.parametrize("then_back", [False, True], ids=["resumed", "rules changed back"])
async def test_an_interrupted_rebuild_is_finished(database_url, tmp_path, monkeypatch, then_back):
    monkeypatch.setattr(rebuild, "BATCH", 2)
    (file := tmp_path / "rules.toml").write_text("[shop]\non = 'shop.example'\nstrip = 'via'\n")
    links = [f"https://shop.example/{number}?via=mail" for number in range(5)]
    async with open_chat(database_url) as chat:
        db = chat.core.db
        await rebuild.rebuild(db, built_in_rules(), lambda _: None)
        for link in links:
            await chat.post("ana", link)
        with pytest.raises(Interrupted):
            await rebuild.rebuild(db, load_rules([file]), interrupt)

        rules = built_in_rules() if then_back else load_rules([file])
        assert not await db.read(rebuild.is_current, rules)
        assert await rebuild.rebuild(db, rules, lambda _: None) == (2 if then_back else 3)
        assert await db.read(rebuild.is_current, rules)
        stored = sorted(url for (url,) in await chat.rows("SELECT url FROM link"))
        assert stored == [rules.clean(link).url for link in links]
