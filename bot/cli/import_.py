import click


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
def command(files: tuple[str, ...], chats: tuple[str, ...], resolve: bool) -> None:
    """Bring in history: Telegram Desktop's result.json, DiscordChatExporter's JSON, or our export.

    A FILE may also be the export's folder, a zip of it, or - for standard input.

    Sends nothing, and is safe to repeat, to interrupt, and to run beside the bot.
    """
    from bot.cli.import_files import import_files
    from bot.cli.opening import with_core

    if not with_core(lambda core: import_files(core, files, chats, resolve=resolve)):
        raise SystemExit(1)
