"""The commands that work on what is stored: stories, import, export, rebuild and chats."""

from pathlib import Path

import click

from bot.cli.streams import refuse_a_database, writing_to

_FORMATS = {".json": "json", ".atom": "atom", ".xml": "atom", ".html": "html", ".htm": "html"}
_NAME_MAY_START_WITH_A_DASH = {"ignore_unknown_options": True}
_output = click.option(
    "--output", "-o", default="-", metavar="FILE", help="Default: standard output."
)


@click.command("stories", short_help="Show a channel's stories, or write a feed or a page.")
@click.argument("words", nargs=-1, metavar="[top] [24h|7d|forever] [WORD]...")
@click.option("--channel", "name", metavar="NAME", help="Such as telegram:-1001234567890.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "atom", "html"]),
    help="Default: as FILE ends, else text.",
)
@_output
@click.option("--authors", is_flag=True, help="Name the member who first posted each story.")
@click.option("--pictures", is_flag=True, help="Have a page or feed load its pictures at once.")
def stories(
    words: tuple[str, ...],
    name: str | None,
    form: str | None,
    output: str,
    authors: bool,
    pictures: bool,
) -> None:
    """Show a channel's shelf: each story once.

    `top` puts the most posted first. Words search titles, summaries, authors and addresses.

    Without --channel: the only channel there is, or else the terminal's.
    """
    from bot.cli.opening import with_snapshot
    from bot.cli.shelf_files import write_shelf

    form = form or _FORMATS.get(Path(output).suffix.lower(), "text")
    refuse_a_database(output)
    with_snapshot(
        lambda core: write_shelf(core, name, " ".join(words), form, output, authors, pictures),
        missing_ok=output == "-",  # a wrong path must not empty a file
    )


@click.command("import", short_help="Bring in a chat's history or a backup.")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option(
    "--chat",
    "chats",
    multiple=True,
    metavar="NAME",
    help="A group to take from a whole Telegram account, by name or id. Repeatable.",
)
@click.option("--resolve", is_flag=True, help="Go online: follow shorteners and read titles.")
def import_(files: tuple[str, ...], chats: tuple[str, ...], resolve: bool) -> None:
    """Bring in history: Telegram Desktop's result.json, DiscordChatExporter's JSON, or our export.

    A FILE may also be the export's folder, a zip of it, or - for standard input.

    Sends nothing, and is safe to repeat, to interrupt, and to run beside the bot.
    """
    from bot.cli.importing import import_files
    from bot.cli.opening import with_core

    if not with_core(lambda core: import_files(core, files, chats, resolve=resolve)):
        raise SystemExit(1)


@click.command("export", short_help="Write out a backup, or links as CSV.")
@click.option("--channel", "name", metavar="NAME", help="Only this one, such as discord:1234.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv"]),
    help="jsonl, which import restores, or csv.  [default: csv if FILE ends so, else jsonl]",
)
@_output
def export(name: str | None, form: str | None, output: str) -> None:
    """Write out everything that is stored, or one channel."""
    from bot.chat.core import Core
    from bot.cli.opening import channel_named, with_snapshot
    from bot.history.exporting import write_csv, write_json_lines

    as_csv = form == "csv" if form else output.lower().endswith(".csv")

    async def write(core: Core) -> None:
        only = await core.db.read(channel_named, name) if name else None
        # Spreadsheets read a file as UTF-8 only after a byte order mark.
        with writing_to(output, "utf-8-sig" if as_csv else "utf-8") as out:
            await (write_csv if as_csv else write_json_lines)(core.db, only, out)

    refuse_a_database(output)
    with_snapshot(write)


@click.command("rebuild", short_help="Apply the current rules to stored links.")
def rebuild() -> None:
    """Recompute identities and keys under the current rules. Offline, and safe to interrupt."""
    from bot.chat.core import Core
    from bot.cli.opening import progress_bar, with_core
    from bot.history.rebuild import rebuild as rebuild_keys
    from bot.text import plural

    async def with_progress(core: Core) -> None:
        total = await core.db.read(lambda store: store.sightings.count())
        with progress_bar() as bar:
            task = bar.add_task("Rebuilding", total=total)
            changed = await rebuild_keys(core.db, core.rules, lambda seen: bar.advance(task, seen))
        click.echo(f"Rebuilt {plural(total, 'sighting')}; {changed:,} changed.")

    with_core(with_progress, rekey=False)


@click.group(invoke_without_command=True, short_help="List, allow or deny chats.")
@click.pass_context
def chats(context: click.Context) -> None:
    """List the chats that are served, denied or turned away."""
    from bot.cli.chats import list_chats

    if context.invoked_subcommand is None:
        list_chats()


@chats.command(context_settings=_NAME_MAY_START_WITH_A_DASH)
@click.argument("name")
def allow(name: str) -> None:
    """Serve a chat, named by its title or id."""
    from bot.cli.chats import decide

    decide(name, served=True)


@chats.command(context_settings=_NAME_MAY_START_WITH_A_DASH)
@click.argument("name")
def deny(name: str) -> None:
    """Stop serving a chat, named by its title or id. Nothing is erased."""
    from bot.cli.chats import decide

    decide(name, served=False)
