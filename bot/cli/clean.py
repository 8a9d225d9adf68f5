"""`dejalink clean`. Offline, it loads nothing but the link cleaner."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import click

from bot.cli.streams import input_lines
from bot.environment import configured_rules, read_environment
from bot.links import LinkError, Removal, Rules, identity


class Result(NamedTuple):
    input: str
    canonical: str | None = None
    removed: Sequence[Removal] = ()
    title: str | None = None
    error: str | None = None


Cleaner = Callable[[str], Result]


@click.command("clean")
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--resolve", is_flag=True, help="Go online: follow shorteners and read titles.")
@click.option("--explain", is_flag=True, help="Say which rule removed what.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each link.")
def command(urls: tuple[str, ...], resolve: bool, explain: bool, as_json: bool) -> None:
    """Print each URL cleaned. With none, clean the links in the text on standard input."""
    environment = read_environment()
    rules = configured_rules(environment)
    refused = False
    with (_online if resolve else _offline)(rules, environment) as clean:
        for text, results in _of_urls(urls, clean) if urls else _of_input(clean):
            refused |= any(result.error for result in results)
            if as_json:
                for result in results:
                    click.echo(_json(result, explain))
                continue
            click.echo(text, nl=False, color=True)  # `color`: pass the text through unchanged
            for result in results:
                if result.error:
                    click.echo(f"dejalink: {result.input[:60]!r}: {result.error}", err=True)
                elif explain:
                    for removal in result.removed:
                        click.echo(f"  removed {_explained(removal)}")
    raise SystemExit(int(refused))


def _of_urls(urls: Sequence[str], clean: Cleaner) -> Iterator[tuple[str, list[Result]]]:
    for result in map(clean, urls):
        yield f"{result.canonical}\n" if result.canonical else "", [result]


def _of_input(clean: Cleaner) -> Iterator[tuple[str, list[Result]]]:
    """Each line with its links replaced. A refused link stays as it is."""
    from bot.links.scan import find_links

    for line in input_lines():
        pieces, results, end = [], [], 0
        for found in find_links(line):
            results.append(result := clean(found.url))
            pieces += [line[end : found.start], result.canonical or found.url]
            end = found.end
        yield "".join([*pieces, line[end:]]), results


@contextmanager
def _offline(rules: Rules, environment: dict[str, str]) -> Iterator[Cleaner]:
    def clean(url: str) -> Result:
        try:
            cleaned = rules.clean(url)
        except LinkError as error:
            return Result(url, error=str(error))
        return Result(url, cleaned.url, cleaned.removed)

    yield clean


@contextmanager
def _online(rules: Rules, environment: dict[str, str]) -> Iterator[Cleaner]:
    import asyncio

    from bot.chat.answering.sightings import removals, with_reading
    from bot.pages.reader import Reader
    from bot.records import Sighting
    from bot.settings import load_settings

    def clean(url: str) -> Result:
        result = clean_offline(url)
        if result.canonical is None:
            return result
        link = with_reading(Sighting(0, url), runner.run(reader.read(result.canonical)), rules)
        return Result(url, link.url, removals(link, rules), link.title)

    settings = load_settings(environment)
    with asyncio.Runner() as runner, _offline(rules, environment) as clean_offline:
        reader = Reader(rules, proxy=settings.fetch_proxy, allow=settings.fetch_allow)
        runner.run(reader.__aenter__())
        try:
            yield clean
        finally:
            runner.run(reader.__aexit__(None, None, None))


def _explained(removal: Removal) -> str:
    what = removal.what if removal.what.isprintable() else repr(removal.what)
    return f"{what} ({removal.kind}; rule: {removal.rule})"


def _json(result: Result, explain: bool) -> str:
    import json

    fields: dict[str, object] = {
        "input": result.input,
        "canonical": result.canonical,
        "identity": result.canonical and identity(result.canonical),
        "removed": [removal.what for removal in result.removed],
        "title": result.title,
    }
    if result.error:
        fields["error"] = result.error
    if explain:
        fields["explain"] = [removal._asdict() for removal in result.removed]
    return json.dumps(fields)
