"""Finds our regular expressions, in code and in data, and makes a target of each."""

import ast
import importlib
import re
import tomllib
import warnings
from contextlib import suppress
from pathlib import Path
from random import Random
from re import _parser

from tools.fuzz.inputs import Target

ROOT = Path(__file__).parents[2]
PACKAGES = ("bot", "adapters", "storage")
SKIPPED = {"migrations", "rules"}  # link rules hold globs, which the `clean` target reaches
ANCHORED = {"match", "fullmatch"}
METHODS = {*ANCHORED, "search", "sub", "subn", "split", "findall", "finditer"}
LOOKS_LIKE_ONE = re.compile(r"\\[dw.]|\(\?|[.\])][*+{]")
CHARACTERS = "a1 -/.Z_=%&#,\né漢"
CATEGORIES = {"DIGIT": "1", "SPACE": " ", "WORD": "a1_", "NOT_SPACE": "a-/", "NOT_WORD": "-/ "}


def pattern_targets():
    found = {}
    for package in PACKAGES:
        for path in sorted((ROOT / package).rglob("*")):
            finder = {".py": _in_code, ".toml": _in_data}.get(path.suffix)
            if finder and not SKIPPED.intersection(path.parts):
                for pattern, method in finder(path):
                    found.setdefault((pattern, method), path.relative_to(ROOT).as_posix())
    return [target_for(pattern, method, place) for (pattern, method), place in found.items()]


def target_for(pattern, method, place):
    apply = getattr(pattern, method if method in ANCHORED else "findall")
    is_bytes = isinstance(pattern.pattern, bytes)
    tree, random = _parser.parse(pattern.pattern, pattern.flags), Random(0)
    return Target(
        f"{place}: {method} {pattern.pattern[:70]!r}",
        (lambda text: apply(text.encode(errors="replace"))) if is_bytes else apply,
        [_sample(tree, random) for _ in range(4 + len(pattern.pattern) // 5)],
    )


def _in_code(path):
    """A module's compiled patterns, and those that it hands to `re` as it runs."""
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    source = path.read_text(encoding="utf-8")
    if not re.search(r"^import re$", source, re.MULTILINE):
        return
    names = vars(importlib.import_module(name))
    uses = {}
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Attribute(ast.Name("re"), method), [first, *_]) if method in METHODS:
                with suppress(NameError):  # it comes from data, or depends on the input
                    yield re.compile(eval(ast.unparse(first), names)), method
            case ast.Attribute(ast.Name(owner), method) if method in METHODS:
                uses.setdefault(owner, set()).add(method if method in ANCHORED else "search")
    for key, value in list(names.items()):
        for leaf in _leaves(value) if not key.startswith("__") else ():
            if isinstance(leaf, re.Pattern):
                yield from ((leaf, method) for method in sorted(uses.get(key, ["match"])))


def _in_data(path):
    for leaf in _leaves(tomllib.loads(path.read_text(encoding="utf-8"))):
        if isinstance(leaf, str) and LOOKS_LIKE_ONE.search(leaf):
            with suppress(re.error), warnings.catch_warnings(action="ignore"):
                yield re.compile(leaf), "fullmatch"


def _leaves(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list | tuple):
        for each in value:
            yield from _leaves(each)
    else:
        yield value


def _sample(tree, random):
    """A string that the pattern is likely to match."""
    return "".join(_sample_of(kind.name, value, random) for kind, value in tree)


def _sample_of(kind, value, random):
    match kind:
        case "LITERAL":
            return chr(value)
        case "RANGE":
            return chr(random.choice(value))
        case "CATEGORY":
            return random.choice(CATEGORIES.get(value.name.removeprefix("CATEGORY_"), CHARACTERS))
        case "ANY" | "NOT_LITERAL":
            return random.choice(CHARACTERS)
        case "IN" if value[0][0].name == "NEGATE":
            return random.choice(CHARACTERS)
        case "IN":
            return _sample([random.choice(value)], random)
        case "BRANCH":
            return _sample(random.choice(value[1]), random)
        case "SUBPATTERN" | "ASSERT":
            return _sample(value[-1], random)
        case "ATOMIC_GROUP":
            return _sample(value, random)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, inner = value
            times = min(most, least + random.choice([0, 0, 1, 2]))
            return "".join(_sample(inner, random) for _ in range(times))
    return ""
