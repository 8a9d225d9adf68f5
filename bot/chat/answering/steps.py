"""Picks the one step that brings what a chat shows closer to what it should show. Pure."""

from enum import Enum

from bot.chat.answering.answer import Answer, Presentation
from bot.ports import Ability
from bot.records import StoredPost


class Step(Enum):
    """Each value is the outcome under which the metrics count it."""

    SEND = "sent"
    SEND_WITH_PREVIEW = "sent with preview"
    EDIT = "edited"
    DELETE = "deleted"
    REACT = "reacted"
    UNREACT = "unreacted"
    REPOST = "reposted"
    DELETE_REPOST = "deleted repost"


_FIRST_STEPS = {
    Presentation.REACTION: (Ability.REACT, Step.REACT),
    Presentation.OWN_PREVIEW: (Ability.HIDE_PREVIEW, Step.SEND_WITH_PREVIEW),
    Presentation.REPOST: (Ability.REPLACE, Step.REPOST),
}
# Where one of these is refused, the post gets a plain reply.
OPTIONAL = {step: ability for ability, step in _FIRST_STEPS.values()}


def next_step(shown: StoredPost, wanted: Answer | None, abilities: Ability) -> Step | None:
    """`shown` is the post's row, which tells what was last sent for it."""
    if shown.answer_id is None:
        if wanted is None:
            return Step.DELETE_REPOST if shown.repost_id and not shown.author_id else None
        needed, step = _FIRST_STEPS.get(wanted.presentation, (None, Step.SEND))
        # Once there was an answer, members have seen the post: it is too late to replace it.
        is_too_late = step is Step.REPOST and shown.answers_sent > 0
        return step if needed and needed in abilities and not is_too_late else Step.SEND
    if shown.answer_form == "reaction":
        return None if wanted and wanted.presentation is Presentation.REACTION else Step.UNREACT
    # No edit can change what a message replies to.
    if wanted and wanted.reply_to == shown.answer_reply_to:
        return None if wanted.digest == shown.answer_digest else Step.EDIT
    return Step.DELETE
