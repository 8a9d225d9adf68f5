import click


@click.command("export")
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
    from bot.cli.shared import channel_named, with_core
    from bot.errors import UserError
    from bot.history.exporting import write_csv, write_json_lines

    as_csv = form == "csv" if form else output.lower().endswith(".csv")

    async def export(core: Core) -> None:
        only = await core.db.read(channel_named, name) if name else None
        # Spreadsheets read a file as UTF-8 only after a byte order mark.
        encoding = "utf-8-sig" if as_csv and output != "-" else "utf-8"
        try:
            with click.open_file(output, "w", encoding=encoding) as out:
                await (write_csv if as_csv else write_json_lines)(core.db, only, out)
                out.flush()  # standard output is not closed, and would fail only at exit
        except BrokenPipeError:
            raise
        except OSError as error:
            raise UserError(f"Cannot write {output}: {error.strerror}.") from None

    with_core(export)
