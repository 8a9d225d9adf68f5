"""Prints what the bot says in one language, from the real core, for someone to read through.

    python -m tests.wording.transcript ru [--with-english]

A jump's address is left out, and what is typed stands in `backticks`. Right-to-left text is in the
order in which it is stored, with its invisible direction marks.
"""

import argparse
import asyncio
import tempfile
from dataclasses import replace

from bot.chat.commands import menu
from bot.chat.commands.digest import digest_of
from bot.model import DAY, MINUTE, Author, Joined, Page, PostedLink, Reading
from bot.ports import Ability, Caveat
from bot.text import Button, Message, Span, Style, Term, code
from bot.wording import answers, commands, introductions, settings, shelf
from bot.wording.languages import ENGLISH, LANGUAGES, PSEUDO
from bot.wording.phrases import Age, Typed
from bot.wording.voice import Voice
from tests.support.chat import OTHER_ROOM, ROOM, THREAD, FakePlatform, open_chat

EVERYTHING = ~Ability(0)
URL = "https://news.example/harbour-tides/"
HEADLINE = "Harbour tides turn early this winter"
SUMMARY = "The pilots say that the channel must be dredged before spring."
NAMES = "Ana", "Иван", "ليلى"
SAMPLE_COUNTS = 0, 1, 2, 5, 11, 21

_SETTINGS = "mode notice window scope headlines fetch bots original digest language ignore"
_CHANGES = (
    "notice react; original no-preview; original replace; original default; server mode always; "
    "mode loud; colour red; ignore example.com; ignore ???; unignore other.example"
)


class Recorder(FakePlatform):
    """Keeps each thing that the bot says, with what led to it."""

    invite_url = "https://chat.example/add"

    def __init__(self):
        super().__init__()
        self.abilities, self.said, self.cause = EVERYTHING, [], ""

    def note(self, cause, reply):
        self.said.append((cause, reply))

    async def send(self, to, message, nonce):
        if not to.command:
            self.note(self.cause if to.reply_to else "The bot is added to a group", message)
        return await super().send(to, message, nonce)

    async def repost(self, post, links, byline, nonce):
        self.note(self.cause, Message(byline))
        return await super().repost(post, links, byline, nonce)


class Script:
    def __init__(self, chat, language):
        self.chat, self.platform, self.language = chat, chat.platform, language

    async def post(self, name, text, *where, minutes_later=0, cause=None, **fields):
        self.chat.clock.advance(60 * minutes_later + 1)
        self.platform.cause = cause or f"{name}: {text}"
        return await self.chat.post(name, text, *where, **fields)

    async def ask(self, name, text, *where, **fields):
        self.chat.clock.advance(1)
        self.platform.cause = f"{name}: {text[:80]}"
        self.platform.note(self.platform.cause, await self.chat.reply(name, text, *where, **fields))

    async def answers(self):
        ana, ivan, layla = NAMES
        web, copy = self.chat.web, "https://paper.example/2031/tides"
        web.readings[URL] = Reading(page=Page(HEADLINE, summary=SUMMARY))
        web.page(copy, HEADLINE)
        web.readings["https://bit.ly/tides"] = replace(web.readings[URL], resolved_url=URL)
        first = await self.post(layla, f"{URL}?utm_source=feed&fbclid=a1")
        await self.post(ivan, URL)
        await self.post(ana, "https://bit.ly/tides", minutes_later=21)
        await self.post(layla, f"https://www.google.com/url?q={URL}", minutes_later=160)
        await self.post(ana, copy, minutes_later=2 * 24 * 60)
        await self.post(ana, "https://blog-example.cdn.ampproject.org/c/s/blog.example/ferries")
        await self.post(ivan, "https://blog.example/ferries", minutes_later=5 * 60)
        await self.post("", "https://blog.example/buoys", author=Author("nameless", ""))
        await self.post(ana, "https://blog.example/buoys", minutes_later=1)
        await self.post(ivan, "https://bit.ly/lost")
        await self.post(ivan, " ".join(f"https://{s}.example/p?fbclid=1" for s in "abcd"))
        await self.ask(ana, "/check", reply_to=first.message_id)
        for name in ana, ivan:
            forward = (PostedLink("https://t.me/harbour/7", implied=True),)
            cause = f"{name} forwards a channel's post"
            await self.post(name, "", cause=cause, links=forward, forwarded=True, minutes_later=2)
        await self.chat.reply("admin", "/settings server scope server")
        await self.post(ana, "https://blog.example/locks", replace(OTHER_ROOM, title="news"))
        await self.post(ivan, "https://blog.example/locks", minutes_later=11)
        await self.chat.reply("admin", "/settings original replace")
        await self.post(ana, "Look: https://blog.example/piers?utm_source=feed")
        await self.chat.reply("admin", "/settings original default")

    async def commands(self):
        ana, ivan, _ = NAMES
        private = replace(ROOM, id="private", chat="private", private=True)
        await self.ask(ana, "/start", private)
        await self.ask(ana, "/hint", private)
        for typed in "/help", "/chekc", "/weather":
            await self.ask(ana, typed)
        for link in f"{URL}?utm_source=a&fbclid=b", "https://bit.ly/tides", "a.example/new", "?":
            await self.ask(ivan, f"/check {link}")
        await self.ask(ana, "/check")
        await self.ask(ana, "/check", reply_to="999")
        await self.ask(ana, "/check https://a.example/" + "x" * 9000)
        for argument in "", "7d tides", "24h volcano":
            await self.ask(ana, f"/stories {argument}")
        for number in range(5):
            await self.post(ana, f"https://blog.example/lighthouse/{number}")
        for argument in "page 1", "page 2", "top page 1", "top page 2":
            await self.ask(ana, f"/stories {argument}")
        for every in "daily", "weekly", "off":
            await self.ask("admin", f"/settings digest {every}")
            now = self.chat.clock.now()
            if every != "off":
                digest = await digest_of(self.chat.core, self.platform, ROOM, now - DAY, now)
                self.platform.note(f"A {every} digest is due", digest)
        await self.ask(ana, "/backfill")
        await self.ask("admin", "/backfill")
        await self.chat.reply("admin", "/settings ignore hush.example", THREAD)
        await self.chat.reply("quiet", "/forget me always", THREAD)
        await self.ask("quiet", "/help", THREAD)
        await self.chat.reply("admin", "/settings unignore hush.example", THREAD)
        for_strangers = introductions.PRIVATE_BOT(allow=Typed("allow")), introductions.ONLY_CLEANS
        self.platform.note("A chat that is not served", Voice(self.language).say(*for_strangers))

    async def settings(self):
        await self.ask(NAMES[0], "/settings", server_admin=None)
        await self.ask(NAMES[0], "/settings mode off")
        for argument in "", "server", *_SETTINGS.split(), *_CHANGES.split("; "):
            await self.ask("admin", f"/settings {argument}")
        await self.ask("admin", "/settings mode", THREAD)
        for preset in "quiet", "private", "normal":
            await self.ask("admin", f"/preset {preset}", pressed=True)
        await self.ask("admin", "/settings server mode")

    async def forgetting(self):
        ana, ivan, _ = NAMES
        await self.ask(ana, "/forget")
        await self.ask(ana, "/forget", reply_to="999")
        await self.ask(ana, "/forget", reply_to="3")
        for what in "channel", "me", "me always", "me resume":
            await self.ask(ivan, f"/forget {what}")
        for what in "me always", "me always confirm", "me resume":
            await self.ask(ivan, f"/forget {what}", replace(ROOM, id="dm", chat="dm", private=True))
        for what in "scam.example", "author nobody":
            await self.ask("admin", f"/forget {what}")
        await self.post("spammer", "https://scam.example/win https://other.example/win")
        for what in "scam.example", "scam.example confirm", "author spammer":
            await self.ask("admin", f"/forget {what}")
        for what in URL, "channel", "channel cancel", "channel confirm":
            await self.ask("admin", f"/forget {what}")
        self.platform.abilities = Ability.NONE
        for text in "/forget", "/forget channel", "/backfill", "/settings notice react":
            await self.ask("admin", text)
        self.platform.abilities = EVERYTHING

    def menus(self):
        line = Voice(self.language).line
        for entry in menu(self.language, EVERYTHING):
            if entry.description:
                rows = [(f"/{entry.name}", entry.description)]
                rows += [(option.name, option.description) for option in entry.options]
                text = tuple(line(code(name), " · ", Span(about)) for name, about in rows)
                self.platform.note("Command menu", Message(text))
            if entry.on_message:
                button = Button(entry.on_message, entry.name, "")
                self.platform.note("A message's menu", Message((), (button,)))

    def rarities(self):
        """Sentences whose occasions take too long to stage, and every plural form."""
        voice = Voice(self.language)
        rare = [
            answers.IN_ANOTHER_CHANNEL,
            answers.POSTED_MANY_BEFORE(count=100),
            commands.POSTED_MANY(count=100),
            answers.LINKS_SKIPPED(count=50),
            answers.ANSWER_REMOVED,
            answers.BYLINE(name=answers.SOMEONE),
            commands.AN_AMP_PART(name=Span("cdn.ampproject.org", Style.FOREIGN)),
            commands.SECRET_LINK,
            commands.SOME_LEFT_OUT,
            commands.FAILED,
            commands.TOO_MANY(count=30),
            commands.BUSY,
            commands.OUT_OF_DATE,
            commands.STILL_ON_DISK,
            commands.SWITCHED_OFF(command=Typed("settings mode auto")),
            commands.ALREADY_READING,
            commands.BACKFILL_CUT_SHORT,
            settings.NOT_ALLOWED_YET,
            settings.TOO_MANY_IGNORED(count=200),
        ]
        self.platform.note("Seldom said, each by itself", voice.say(*rare))
        caveats = (introductions.CAVEATS[caveat] for caveat in Caveat)
        self.platform.note("Warnings in the greeting and in /help", voice.say(*caveats))
        terms = (introductions.TERMS[term] for term in Term)
        self.platform.note("Inline mode and the terminal", voice.say(*terms))
        for module in answers, commands, shelf:
            for sentence in vars(module).values():
                if isinstance(getattr(sentence, "plural", None), str):
                    # Only /forget ever counts to zero.
                    counts = SAMPLE_COUNTS[not sentence.text.startswith("Forgotten") :]
                    forms = (sentence(count=count) for count in counts)
                    self.platform.note(f"Plural forms for {counts}", voice.say(*forms))
        self.platform.note("The web page", voice.say(shelf.SHOW_PICTURES, shelf.PICTURES_TELL))
        ages = (Age(minutes * MINUTE) for minutes in (0, 1, 120, 5 * 1440, 100_000, 600_000))
        self.platform.note("Ages", voice.say(*ages))


async def transcript(language):
    """Each thing that happens, in English, and the bot's reply to it."""
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/dejalink.db"
        async with open_chat(url, platform=Recorder(), default_language=language) as chat:
            script = Script(chat, language)
            await chat.accept(Joined(ROOM))
            await chat.settled()
            for part in script.answers, script.commands, script.settings, script.forgetting:
                await part()
            script.menus()
            script.rarities()
            return chat.platform.said


def shown(reply):
    def span(part):
        return f"`{part.text}`" if part.style is Style.CODE else part.text

    rows = ["".join(map(span, line.spans)) for line in reply.text]
    return rows + [" ".join(f"[{button.label}]" for button in row) for row in reply.rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("language", choices=(*LANGUAGES, PSEUDO))
    parser.add_argument("--with-english", action="store_true", help="show it under each reply")
    arguments = parser.parse_args()
    said = asyncio.run(transcript(arguments.language))
    english = asyncio.run(transcript(ENGLISH)) if arguments.with_english else None
    for place, (cause, reply) in enumerate(said):
        print(f"> {cause}", *(f"    {row}" for row in shown(reply)), sep="\n")
        if english:
            print(*(f"  # {row}" for row in shown(english[place][1]) if row), sep="\n")
        print()


if __name__ == "__main__":
    main()
