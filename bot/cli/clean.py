"""`dejalink clean`. Offline, it loads nothing but the link cleaner."""

import gc
import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

import click

from bot.cli.streams import input_lines
from bot.environment import command_line, configured_rules, read_environment
from bot.links import CleanedLink, LinkError, Removal, Rules, identity

# "notes.txt" reads as a host name, but no host ends like these.
_FILE_NAME = r"(?:[.~]*/.*|[\w./-]*[A-Z]\.md|[\w.-]+\.(?:txt|[ct]sv|jsonl?|html?|xml|rst|log))"


class Result(NamedTuple):
    input: str
    canonical: str | None = None
    removed: Sequence[Removal] = ()
    title: str | None = None
    error: str | None = None
    anchor: str | None = None
    warning: str | None = None


Cleaner = Callable[[str], CleanedLink]
Output = Iterator[tuple[str, list[Result]]]  # text to print, and what became of the links in it


@click.command("clean")
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option("--resolve", is_flag=True, help="Go online: follow shorteners and read titles.")
@click.option("--explain", is_flag=True, help="Say which rule removed what.")
@click.option("--keep-anchor", is_flag=True, help="Keep an anchor such as #History.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each link.")
def command(
    urls: tuple[str, ...], resolve: bool, explain: bool, as_json: bool, keep_anchor: bool = False
) -> None:
    """Print each URL cleaned. With none, clean the links in the text on standard input.

    To filter a file: dejalink clean < FILE > NEW_FILE
    """
    environment = read_environment()
    rules = configured_rules(environment)
    gc.freeze()  # all that is loaded stays to the end, so the collector need not walk it at exit
    titles: dict[str, str | None] = {}  # by canonical URL
    refused = False
    with _online(rules, environment, titles) if resolve else nullcontext(rules.clean) as clean:
        output = _of_urls(urls, clean, keep_anchor) if urls else _of_input(rules, clean)
        for text, results in output:
            refused |= any(result.error for result in results)
            if as_json:
                for result in results:
                    titled = result._replace(title=titles.get(result.canonical or ""))
                    click.echo(_json(titled, explain, keep_anchor))
            else:
                _print(text, results, explain, keep_anchor or not urls)
    raise SystemExit(int(refused))


def _of_urls(urls: Sequence[str], clean: Cleaner, keep_anchor: bool) -> Output:
    for url in urls:
        try:
            _refuse_file(url)
            cleaned = clean(url)
        except LinkError as error:
            yield "", [Result(url, error=str(error))]
        else:
            shown = cleaned.with_anchor if keep_anchor else cleaned.url
            yield f"{shown}\n", [_result(url, cleaned)]


def _refuse_file(argument: str) -> None:
    if "://" in argument:
        return
    if argument == "-" or os.path.isfile(argument) or re.fullmatch(_FILE_NAME, argument):  # noqa: PTH113
        name = shlex.quote(argument) if argument != "-" and argument.isprintable() else "FILE"
        command = f"{command_line('clean')} < {name}"
        raise LinkError(f"That is a file, not a link. To filter it, run: {command}")


def _of_input(rules: Rules, clean: Cleaner) -> Output:
    from bot.links.filtering import TextFilter

    text_filter = TextFilter(rules, clean)
    for text, outcomes in map(text_filter.line, input_lines(verbatim=True)):
        results = [
            _result(link, cleaned, warning) if cleaned else Result(link, error=error)
            for link, cleaned, error, warning in outcomes
        ]
        yield text, results


def _result(link: str, cleaned: CleanedLink, warning: str | None = None) -> Result:
    return Result(link, cleaned.url, cleaned.removed, anchor=cleaned.anchor, warning=warning)


@contextmanager
def _online(
    rules: Rules, environment: dict[str, str], titles: dict[str, str | None]
) -> Iterator[Cleaner]:
    import asyncio

    from bot.chat.answering.sightings import removals, with_reading
    from bot.pages.reader import Reader
    from bot.records import Sighting
    from bot.settings import load_settings

    def clean(url: str) -> CleanedLink:
        reading = runner.run(reader.read(rules.clean(url).url))
        link = with_reading(Sighting(0, url), reading, rules)
        titles[link.url] = link.title
        return CleanedLink(link.url, link.anchor, tuple(removals(link, rules)))

    settings = load_settings(environment)
    with asyncio.Runner() as runner:
        reader = Reader(rules, proxy=settings.fetch_proxy, allow=settings.fetch_allow)
        runner.run(reader.__aenter__())
        try:
            yield clean
        finally:
            runner.run(reader.__aexit__(None, None, None))


def _print(text: str, results: list[Result], explain: bool, keep_anchor: bool) -> None:
    click.echo(text.encode(), nl=False)  # as bytes, so that no line end or colour is changed
    reasons = []
    for result in results:
        if problem := result.error or result.warning:
            click.echo(f"dejalink: {result.input[:60]!r}: {problem}", err=True)
        elif explain:
            reasons += [f"{_inert(r.what)} ({r.kind}; rule: {r.rule})" for r in result.removed]
            if result.anchor and not keep_anchor:
                reasons.append(f"#{_inert(result.anchor)} (anchor; --keep-anchor keeps it)")
    if reasons and not text.endswith("\n"):
        click.echo()
    for reason in reasons:
        click.echo(f"  removed {reason}")


def _inert(text: str) -> str:
    return text if text.isprintable() else repr(text)


def _json(result: Result, explain: bool, keep_anchor: bool) -> str:
    import json

    canonical = result.canonical
    whole = canonical and CleanedLink(canonical, result.anchor, ()).with_anchor
    fields: dict[str, object] = {
        "input": result.input,
        "canonical": whole if keep_anchor else canonical,
        "identity": canonical and identity(canonical),
        "removed": [removal.what for removal in result.removed],
        "title": result.title,
        "anchor": result.anchor,
    }
    if result.error:
        fields["error"] = result.error
    if result.warning:
        fields["warning"] = result.warning
    if explain:
        fields["explain"] = [removal._asdict() for removal in result.removed]
    return json.dumps(fields)
