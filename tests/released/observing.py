"""What members see of an earlier release's data, as facts that do not depend on the wording."""

from contextlib import asynccontextmanager

from bot.chat.preferences.inheritance import server_scope
from bot.history.rebuild import follow_the_rules
from bot.model import Author
from bot.ports import Fetched
from bot.text import Style
from tests.released.fixtures import FORMAT1
from tests.released.probes import GENERAL, PROBES
from tests.support.chat import FakePlatform, open_chat

NAMES = "ana", "ben", "cho", "dev", "eva", "fay", "Аня"
SUMMARY = "The harbour master expects high water at noon."
IGNORED = "memes.example", "ads.example"
SITES = ".example/", "bit.ly"  # of every link that was posted


class Witness(FakePlatform):
    """Keeps its answers as they were given, and notes each call about an earlier release's."""

    def __init__(self, name):
        super().__init__()
        self.name, self.limit, self.admins = name, 8000, {"id-admin"}
        self.answers, self.old_calls, self.fetches = {}, [], []

    async def answer(self, to, text, nonce):
        answer_id = await super().answer(to, text, nonce)
        self.answers[answer_id] = facts(text) | {"reply_to": to.reply_to}
        return answer_id

    async def edit(self, channel, message_id, message):
        if message_id in self.answers:
            self.answers[message_id] |= facts(message.text)
        else:
            self.old_calls.append(["edit", message_id])

    async def delete(self, channel, message_id):
        self.old_calls.append(["delete", message_id])

    async def unreact(self, channel, reaction_id):
        self.old_calls.append(["unreact", reaction_id])

    async def fetch(self, fetch):
        self.fetches.append(fetch)
        return Fetched()


@asynccontextmanager
async def started(url, platform, **settings):
    """Once the work that was left over is done."""
    async with open_chat(url, platform=Witness(platform), **settings) as chat:
        await follow_the_rules(chat.core.db, chat.core.rules)
        await settled(chat)
        yield chat


async def settled(chat):
    await chat.inbox.idle()
    while await chat.core.db.read(lambda store: store.posts.due(chat.platform.name, 1)):
        await chat.inbox.idle()


def words(text):
    return "\n".join("".join(span.text for span in line.spans) for line in text)


def facts(text):
    spans, said = [span for line in text for span in line.spans], words(text)
    apart = said.replace("'", " ").replace(",", " ").split()
    jumps = [s.href for s in spans if s.href and not any(site in s.href for site in SITES)]
    urls = [span.text for span in spans if span.style is Style.URL]
    # Those releases spelled out a link that is now behind a label, and showed no anchor.
    urls += [s.href for s in spans if s.style is Style.FOREIGN and s.href and s.href not in jumps]
    return {
        "urls": sorted(url.partition("#")[0] for url in urls),
        "jumps": sorted(jumps),
        "titles": sorted(span.text for span in spans if span.style is Style.TITLE),
        "mentions": [name for name in NAMES if name in apart] + [SUMMARY] * (SUMMARY in said),
    }


async def observe(folder, url, platform):
    """Start the bot on the database, use it, and return what it showed."""
    probes, seen = PROBES[folder], {}

    async def post(channel, message_id, name, text, at=None, automated=False):
        fields = {"author": Author(f"id-{name}", name), "posted_at": at or chat.clock.now()}
        new = chat.compose(
            name, text, channel, message_id=message_id, automated=automated, handle=None, **fields
        )
        await chat.inbox.accept([new])
        await settled(chat)

    async def ask(channel, text):
        return (await chat.reply("id-admin", text, channel, server_admin=True)).text

    async def settings(channel, text):
        said = words(await ask(channel, text))
        pairs = (row.split()[:2] for row in said.splitlines())
        shown = {pair[0]: pair[1] for pair in pairs if pair and pair[0] in probes.settings}
        # The panel now leaves out a setting that has no effect there, but its value must be kept.
        scope = server_scope(channel) if text.endswith("server") else channel
        prefs = await chat.core.db.read(chat.core.preferences, scope)
        shown = {name: prefs[name] for name in probes.settings} | shown
        return shown | {"ignore": [domain for domain in IGNORED if domain in said]}

    async with started(url, platform, allowed_chats=None) as chat:
        witness = chat.platform
        seen["spaces"] = sorted(await chat.chats())
        for each in (each for each in probes.posts if each[0].platform == platform):
            await post(*each, automated=True)
        if platform == "discord":
            seen["server settings"] = await settings(GENERAL, "/settings server")
            if folder == FORMAT1:
                seen["note"] = await chat.inbox.cursor("cursor")
            else:
                seen["search for tides"] = facts(await ask(GENERAL, "/stories forever tides"))
        for channel in (each for each in probes.channels if each.platform == platform):
            seen[f"shelf of {channel.name}"] = facts(await ask(channel, "/stories forever"))
            seen[f"settings of {channel.name}"] = await settings(channel, "/settings")
        for number, (channel, link) in enumerate(probes.repeats, 2000):
            if channel.platform == platform:
                message_id = f"${number}" if platform == "matrix" else str(number)
                await post(channel, message_id, f"guest{number}", link)
                has_reacted = message_id in witness.reactions
                shown = "reaction" if has_reacted else list(witness.answers.values())[-1]
                seen[f"repeat of {link} in {channel.name}"] = shown
    calls = sorted(witness.old_calls)
    return seen | {"calls about old answers": calls, "answers sent": len(witness.answers)}
