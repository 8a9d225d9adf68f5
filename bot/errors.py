"""Apart from `bot.model` so that the command line can name it without loading much."""


class UserError(Exception):
    """Something a person can put right. The message is one line that says what, and how."""


class DatabaseDown(UserError):
    """The database is locked or unreachable, which may pass without anyone's help."""
