import click


@click.command("stories", short_help="Show a channel's stories, each once.")
@click.argument("words", nargs=-1, metavar="[top] [24h|7d|forever] [WORD]...")
@click.option("--channel", "name", metavar="NAME", help="Such as telegram:-1001234567890.")
def command(words: tuple[str, ...], name: str | None) -> None:
    """Show a channel's shelf: each story once.

    `top` puts the most posted first. Words search titles, summaries, authors and addresses.

    Without --channel: the only channel there is, or else the terminal's.
    """
    from adapters.terminal.platform import CHANNEL
    from adapters.terminal.render import render
    from bot.chat.commands.shelving import read_shelf
    from bot.chat.commands.stories import entry_forms, heading, parse, query_for
    from bot.chat.core import Core
    from bot.cli.opening import channel_named, channels_with_posts, list_names, with_snapshot
    from bot.wording.voice import Voice

    async def show(core: Core) -> None:
        if name:
            channels = [await core.db.read(channel_named, name)]
        else:
            channels = await core.db.read(channels_with_posts)
        channel = channels[0].channel if len(channels) == 1 else CHANNEL
        prefs, given = await core.db.read(core.preferences, channel), parse(" ".join(words))
        query = query_for(prefs, str(given.get("period")), str(given["words"]), "top" in given)
        shelf, voice = await read_shelf(core, None, prefs, query), Voice()
        (title,) = render((heading(query, shelf, voice),), hide_spoilers=True)
        click.echo(f"{channel.name} · {title}")
        for story in shelf.stories:
            in_full = next(entry_forms(story, shelf, channel, voice, core.clock.now()))
            click.echo("\n".join(["", *render(in_full, hide_spoilers=True)]))
        if len(channels) > 1:
            click.echo(f"\nFor another shelf, add --channel with: {list_names(channels)}", err=True)

    with_snapshot(show, missing_ok=True)
