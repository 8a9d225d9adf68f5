import asyncio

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
    monkeypatch.setattr(rebuild, "LONGEST_TRANSACTION", 60)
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


async def test_the_newest_links_come_first_and_a_rival_rebuild_ends_this_one(
    chat, tmp_path, monkeypatch
):
    monkeypatch.setattr(rebuild, "BATCH", 1)
    (file := tmp_path / "rules.toml").write_text("[shop]\non = 'shop.example'\nstrip = 'via'\n")
    for number in range(3):
        await chat.post("ana", f"https://shop.example/{number}?via=mail")
    db, rivals = chat.core.db, []

    def start_a_rival(_):
        rival = db.write(
            None, lambda store: store.cursors.put(rebuild.KEYS_CURSOR, "other before 9")
        )
        rivals.append(asyncio.ensure_future(rival))

    changed = await rebuild.rebuild(db, load_rules([file]), start_a_rival)
    await asyncio.gather(*rivals)
    stored = {url for (url,) in await chat.rows("SELECT url FROM link")}
    assert changed < 3
    assert {"https://shop.example/2", "https://shop.example/0?via=mail"} < stored
