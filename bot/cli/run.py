import click


@click.command("run")
def command() -> None:
    """Serve each platform that has a token."""
    import asyncio

    from bot.app import run
    from bot.environment import configured_rules, read_environment
    from bot.runtime.logs import start_logging
    from bot.settings import load_settings

    environment = read_environment()
    settings = load_settings(environment)
    start_logging(settings.secrets, timestamps=True)
    if not asyncio.run(run(settings, configured_rules(environment))):
        raise SystemExit(2)
