import asyncio

from bot.runtime.limits import Rota, Turns, acting_for


def test_a_rota_goes_round_the_spaces_and_keeps_each_in_order():
    rota = Rota()
    for space, item in [("flood", 1), ("flood", 2), ("flood", 3), ("quiet", 4)]:
        rota.put(space, item)
    assert [item for _, item in iter(rota.take, None)] == [1, 4, 2, 3]


async def hold(turns, space, running, release):
    with acting_for(space):
        async with turns.turn():
            running.append(space)
            await release.wait()


async def test_a_flood_takes_only_its_share():
    turns, running, release = Turns(at_once=4, share=2), [], asyncio.Event()
    spaces = ["flood"] * 10 + ["quiet"]
    tasks = [asyncio.create_task(hold(turns, space, running, release)) for space in spaces]
    await asyncio.sleep(0)
    assert running == ["flood", "flood", "quiet"]
    release.set()
    await asyncio.gather(*tasks)
    assert len(running) == 11


async def test_cancelled_work_gives_its_turn_back():
    turns, running, release = Turns(at_once=1, share=1), [], asyncio.Event()
    tasks = [asyncio.create_task(hold(turns, space, running, release)) for space in "abc"]
    await asyncio.sleep(0)
    tasks[0].cancel()
    tasks[1].cancel()
    release.set()
    await tasks[2]
    assert running == ["a", "c"]
