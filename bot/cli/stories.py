import click


@click.command("stories", short_help="Show a channel's stories, each once.")
@click.argument("words", nargs=-1, metavar="[24h|7d|forever] [WORD]...")
@click.option("--channel", "name", metavar="NAME", help="Such as telegram:-1001234567890.")
def command(words: tuple[str, ...], name: str | None) -> None:
    """Show a channel's shelf: each story once. Words search titles and hosts.

    Without --channel: the only channel there is, or else the terminal's.
    """
    from adapters.terminal.outlet import CHANNEL
    from adapters.terminal.render import render
    from bot.chat.commands.stories import entry, parse, read_shelf
    from bot.chat.core import Core
    from bot.cli.opening import channel_named, channels_with_posts, list_names, with_snapshot
    from bot.ports import Extras
    from bot.wording.voice import Voice

    async def show(core: Core) -> None:
        if name:
            channels = [await core.db.read(channel_named, name)]
        else:
            channels = await core.db.read(channels_with_posts)
        channel = channels[0].channel if len(channels) == 1 else CHANNEL
        prefs, query = await core.db.read(core.preferences, channel), parse(" ".join(words))
        period = str(query["period"] or prefs["window"])
        shelf = await read_shelf(core, Extras(), prefs, Voice(), period, str(query["words"]))
        click.echo(f"{channel.name} · {render((shelf.heading,), hide_spoilers=True)[0]}")
        for story in shelf.stories:
            text = entry(story, shelf, Voice(), core.clock.now(), fits=lambda _: True)
            rows = render(text, hide_spoilers=True)
            click.echo("\n".join(["", *rows]))
        if len(channels) > 1:
            click.echo(f"\nFor another shelf, add --channel with: {list_names(channels)}", err=True)

    with_snapshot(show, missing_ok=True)
