import click


@click.command("doctor", short_help="Check the set-up, and say what to fix.")
def command() -> None:
    """Check the settings, rules, database and each platform, and say how to fix what is wrong."""
    from bot.cli.diagnosis import findings

    healthy = True
    for finding in findings():
        mark = click.style("ok ", fg="green") if finding.ok else click.style("FIX", fg="red")
        click.echo(f"{mark} {finding.subject}: {finding.detail}")
        healthy &= finding.ok
    raise SystemExit(int(not healthy))
