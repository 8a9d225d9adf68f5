"""Asks in a terminal, and shows only what can't be a secret."""

import re

from prompt_toolkit import PromptSession
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

TOKENS = {
    "telegram": re.compile(r"(?<!\d)\d+:[\w-]{30,}", re.ASCII),
    "discord": re.compile(r"(?<![\w-])[\w-]{23,}\.[\w-]{6,}\.[\w-]{27,}", re.ASCII),
}
ANYWAY = "anyway"

_keys = KeyBindings()


@_keys.add("enter")
@_keys.add("c-j")
def _enter(event: KeyPressEvent) -> None:
    """Not every terminal marks a paste. There, a line break with more behind it is part of one."""
    if any(not isinstance(press.key, Keys) for press in event.key_processor.input_queue):
        event.current_buffer.insert_text(" ")
    else:
        event.current_buffer.validate_and_handle()


def ask(question: str, default: str = "", *, secret: bool = False) -> str:
    def is_hidden() -> bool:
        text = session.default_buffer.text
        is_plain = re.fullmatch(r"(@|https?://)\S*", text) or ANYWAY.startswith(text)
        return secret or not is_plain or any(token.search(text) for token in TOKENS.values())

    session: PromptSession[str] = PromptSession(
        is_password=Condition(is_hidden), key_bindings=_keys, erase_when_done=True
    )
    answer = session.prompt(f"{question}: ", default=default)
    print(f"{question}: {'********' if answer and is_hidden() else answer}")
    return answer.strip("\r\n") if secret else answer.strip()
