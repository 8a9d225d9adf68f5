"""What Discord's API refuses in a message or a command, from the limits in its documentation."""

LOCALES = set(
    "id da de en-GB en-US es-ES es-419 fr hr it lt hu nl no pl pt-BR ro fi sv-SE vi tr cs el bg "  # noqa: SIM905
    "ru uk hi th zh-CN ja zh-TW ko".split()
)


class ApiError(Exception):
    def __init__(self, status, code=0):
        self.status, self.code = status, code


def require(condition):
    if not condition:
        raise ApiError(400, 50035)


def buttons(body):
    return [button for row in body.get("components") or [] for button in row["components"]]


def check_message(body):
    content = body.get("content") or ""
    descriptions = [len(embed["description"].strip()) for embed in body.get("embeds") or []]
    if not (content.strip() or descriptions):
        raise ApiError(400, 50006)
    require(len(content) <= 2000)
    require(sum(descriptions) <= 6000 and all(0 < length <= 4096 for length in descriptions))
    rows = body.get("components") or []
    require(len(rows) <= 5 and all(0 < len(row["components"]) <= 5 for row in rows))
    ids = [button["custom_id"] for button in buttons(body) if "custom_id" in button]
    require(len(set(ids)) == len(ids) and all(len(id) <= 100 for id in ids))
    require(all(len(b["label"]) <= 80 and len(b.get("url", "")) <= 512 for b in buttons(body)))


def check_choices(choices):
    require(len(choices) <= 25)
    require(all(0 < len(choice[part]) <= 100 for choice in choices for part in ("name", "value")))
    return choices


def check_commands(commands):
    require(len({(command["type"], command["name"]) for command in commands}) == len(commands))
    for command in commands:
        if command["type"] != 1:
            require(not command.get("description"))
            _check_words(command, "name", 32)
            continue
        options = command.get("options", [])
        required = [option.get("required", False) for option in options]
        require(required == sorted(required, reverse=True))
        for part in [command, *options]:
            require(part["name"].islower())
            _check_words(part, "description", 100)
            require(not (check_choices(part.get("choices", [])) and part.get("autocomplete")))


def _check_words(part, field, longest):
    translations = part.get(f"{field}_localizations") or {}
    require(translations.keys() <= LOCALES)
    require(all(0 < len(words) <= longest for words in [part[field], *translations.values()]))
