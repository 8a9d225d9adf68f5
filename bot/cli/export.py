import click


@click.command("export", short_help="Write out a backup, or links as CSV.")
@click.option("--channel", "name", metavar="NAME", help="Only this one, such as discord:1234.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv"]),
    help="jsonl, which import restores, or csv.  [default: csv if FILE ends so, else jsonl]",
)
@click.option("--output", "-o", default="-", metavar="FILE", help="Default: standard output.")
def command(name: str | None, form: str | None, output: str) -> None:
    """Write out everything that is stored, or one channel."""
    from bot.chat.core import Core
    from bot.cli.opening import channel_named, with_snapshot
    from bot.cli.output import refuse_a_database, writing_to
    from bot.history.exporting import write_csv, write_json_lines

    as_csv = form == "csv" if form else output.lower().endswith(".csv")

    async def export(core: Core) -> None:
        only = await core.db.read(channel_named, name) if name else None
        # Spreadsheets read a file as UTF-8 only after a byte order mark.
        with writing_to(output, "utf-8-sig" if as_csv else "utf-8") as out:
            await (write_csv if as_csv else write_json_lines)(core.db, only, out)

    refuse_a_database(output)
    with_snapshot(export)
