"""Runs atheris on one parser: `python -m tools.fuzz.guided NAME [libFuzzer's arguments]`."""

import sys

import atheris

with atheris.instrument_imports(include=["bot", "adapters"]):
    from tools.fuzz.parsers import parser_targets

    [target] = [target for target in parser_targets() if target.name == sys.argv[1]]
    target(target.seeds[0])  # for what it imports on first use

atheris.Setup(sys.argv[:1] + sys.argv[2:], lambda data: target(data.decode(errors="ignore")))
atheris.Fuzz()
