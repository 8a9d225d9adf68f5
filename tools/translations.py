"""`make translations`: writes the template from the source, and merges it into each .po file.

The files hold no dates and no line numbers, so they change only when a sentence does.
"""

import io

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.plurals import get_plural
from babel.messages.pofile import read_po, write_po

from bot.wording.catalogs import FOLDER
from bot.wording.languages import LANGUAGES

TEMPLATE = FOLDER / "dejalink.pot"
TRANSLATED = LANGUAGES[1:]
SOURCES = sorted(FOLDER.parent.glob("*.py"))


def template():
    catalog = Catalog(project="dejalink", header_comment="# What dejalink says in a chat.")
    for path in SOURCES:
        keywords = {"phrase": None, "counted": (1, 2)}
        found = extract_from_file("python", path, keywords, ["Translators:"], None, True)
        for _, text, comments, _ in found:
            location = f"bot/wording/{path.name}", None
            message = catalog.add(text, None, [location], auto_comments=[" ".join(comments)])
            message.flags = {"python-brace-format"} if "{" in str(text) else set()
    return catalog


def read(language):
    with (FOLDER / f"{language}.po").open("rb") as file:
        return read_po(file, abort_invalid=True)


def merged(language):
    """A sentence that has changed keeps its old translation, marked fuzzy, to start from."""
    if (FOLDER / f"{language}.po").exists():
        catalog = read(language)
    else:
        catalog = Catalog(language.replace("-", "_"), fuzzy=False)
    catalog.update(template())
    return catalog


def written(catalog):
    """The file's text. Babel's own header has dates and its version, so this writes a plain one."""
    headers = {"Project-Id-Version": "dejalink"}
    if catalog.locale:
        plural = get_plural(catalog.locale)
        headers["Language"] = catalog.locale_identifier
        headers["Plural-Forms"] = f"nplurals={plural.num_plurals}; plural={plural.plural_expr};"
    headers |= {
        "MIME-Version": "1.0",
        "Content-Type": "text/plain; charset=UTF-8",
        "Content-Transfer-Encoding": "8bit",
    }
    body = io.BytesIO()
    write_po(body, catalog, width=None, omit_header=True, ignore_obsolete=True)
    header = "".join(f'"{name}: {value}\\n"\n' for name, value in headers.items())
    return f'msgid ""\nmsgstr ""\n{header}\n{body.getvalue().decode().rstrip()}\n'


def unfinished(catalog):
    def is_done(message):
        forms = message.string if message.pluralizable else [message.string]
        return all(forms) and not message.fuzzy

    return [message.id for message in catalog if message.id and not is_done(message)]


def main():
    TEMPLATE.write_text(written(template()), encoding="utf-8")
    for language in TRANSLATED:
        catalog = merged(language)
        (FOLDER / f"{language}.po").write_text(written(catalog), encoding="utf-8")
        if left := unfinished(catalog):
            print(f"{language}.po: {len(left)} to translate or check")


if __name__ == "__main__":
    main()
