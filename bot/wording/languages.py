"""The languages that the bot speaks."""

ENGLISH = "en"

# Each tag, with the language's own name.
NAMES = {ENGLISH: "English"}
LANGUAGES = tuple(NAMES)


def language_for(typed: str | None) -> str | None:
    """Our tag for a tag or a name as a person or a platform spells it, if we speak it."""
    return (
        ENGLISH
        if typed and typed.lower().replace("_", "-").split("-")[0] in ("en", "english")
        else None
    )
