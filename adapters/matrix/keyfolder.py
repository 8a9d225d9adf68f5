"""The folder that holds the bot's sign-in and its encryption keys, for its owner's eyes only."""

import os
import secrets
from pathlib import Path
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError

from adapters.matrix.internals import Machine
from bot.errors import UserError


class SavedAccount(BaseModel):
    device: str | None = None
    fingerprint: str | None = None  # the device's public key, as the key store has it
    token: str | None = Field(default=None, repr=False)  # only one that came of the password
    pickle_key: str = Field(default_factory=lambda: secrets.token_hex(16), repr=False)
    cross_signing: dict[str, str] = Field(default={}, repr=False)  # pickled, for each usage


class KeyFolder:
    def __init__(self, data_folder: Path, user: str) -> None:
        self.path = data_folder / "matrix" / quote(user.lstrip("@"), safe="")
        self._user = user
        self._account = self.path / "account.json"
        self._keys = self.path / "keys.db"
        try:
            self.saved = SavedAccount.model_validate_json(self._account.read_bytes())
        except FileNotFoundError:
            self.saved = SavedAccount()
        except OSError as error:
            raise self._unusable(error) from None
        except ValidationError:
            raise self._damaged(self._account) from None

    def holds(self, fingerprint: str) -> bool:
        return self.saved.fingerprint == fingerprint and self._keys.exists()

    def save(self) -> None:
        """The old file stays until the new one is whole."""
        draft = self._account.with_suffix(".new")
        try:
            self._make_private(draft)
            with draft.open("w", encoding="utf-8") as file:
                file.write(self.saved.model_dump_json())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._account)
        except OSError as error:
            raise self._unusable(error) from None

    def open_machine(self, device: str) -> Machine:
        try:
            self._make_private(self._keys)
            return Machine(self._user, device, self._keys, self.saved.pickle_key)
        except OSError as error:
            raise self._unusable(error) from None
        except Exception as error:  # nio passes on whatever SQLite or vodozemac raise
            if "locked" in str(error):
                raise UserError(
                    f"Another dejalink is using {self.path}. Only one may serve a Matrix account."
                ) from None
            raise self._damaged(self._keys) from None

    def _make_private(self, file: Path) -> None:
        """Also after a copy or a restore has widened the permissions."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.path.chmod(0o700)
        file.touch()
        file.chmod(0o600)

    def _unusable(self, error: OSError) -> UserError:
        return UserError(f"Cannot keep the Matrix keys in {self.path}: {error.strerror}.")

    def _damaged(self, file: Path) -> UserError:
        return UserError(
            f"The Matrix keys in {file} cannot be read. Restore that folder from a backup, or "
            "delete it to start as a new device: no stored link is lost by that."
        )
