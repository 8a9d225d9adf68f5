import click


@click.command("rebuild", short_help="Apply the current rules to stored links.")
def command() -> None:
    """Recompute identities and keys under the current rules. Offline, and safe to interrupt."""
    from bot.chat.core import Core
    from bot.cli.opening import progress_bar, with_core
    from bot.history.rebuild import rebuild
    from bot.text import plural

    async def with_progress(core: Core) -> None:
        total = await core.db.read(lambda store: store.sightings.count())
        with progress_bar() as bar:
            task = bar.add_task("Rebuilding", total=total)
            changed = await rebuild(core.db, core.rules, lambda seen: bar.advance(task, seen))
        click.echo(f"Rebuilt {plural(total, 'sighting')}; {changed:,} changed.")

    with_core(with_progress, rekey=False)
