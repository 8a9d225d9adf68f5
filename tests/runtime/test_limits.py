import asyncio

from bot.runtime.limits import Limit, acting_for, current_chat
from bot.runtime.tasks import Tasks


async def hold(limit, chat, running, release):
    with acting_for(chat):
        async with limit.slot():
            running.append(chat)
            await release.wait()


async def test_a_flood_takes_only_its_share():
    limit, running, release = Limit(per_chat=2, total=4), [], asyncio.Event()
    chats = ["flood"] * 10 + ["quiet"]
    tasks = [asyncio.create_task(hold(limit, chat, running, release)) for chat in chats]
    await asyncio.sleep(0)
    assert running == ["flood", "flood", "quiet"]
    release.set()
    await asyncio.gather(*tasks)
    assert len(running) == 11


async def test_cancelled_work_gives_its_place_back():
    limit, running, release = Limit(per_chat=1, total=1), [], asyncio.Event()
    tasks = [asyncio.create_task(hold(limit, chat, running, release)) for chat in "abc"]
    await asyncio.sleep(0)
    tasks[0].cancel()
    tasks[1].cancel()
    release.set()
    await tasks[2]
    assert running == ["a", "c"]


async def test_a_task_acts_and_counts_for_its_chat_however_it_ends():
    async def whose():
        return current_chat()

    tasks = Tasks()
    with acting_for("a"):
        ours, theirs = tasks.start(whose(), "reply"), tasks.start(whose(), chat="b")
        tasks.start(whose(), "reply").cancel()
    assert [*map(tasks.count, ("a", "b", "reply"))] == [2, 1, 2]
    await tasks.idle()
    assert (ours.result(), theirs.result()) == ("a", "b")
    assert not any(map(tasks.count, ("a", "b", "reply")))
