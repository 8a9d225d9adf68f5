"""A throwaway Synapse, Matrix's real server, on loopback and with federation off."""

import atexit
import functools
import hmac
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlencode

import pytest

from tests.support.postgres import free_port

TOOLS = Path(__file__).parents[2] / ".venv"  # where `make matrix-tools` puts them
PYTHON = TOOLS / "synapse/bin/python"
SERVER = "localhost"
PASSWORD = "a bot's pass phrase"
# Members are a bridge's users: they need no sign-in, and may date their own messages.
BRIDGE_TOKEN = "bridge"
_UNLIMITED = {"per_second": 10_000, "burst_count": 10_000}
_LIMITS = {
    "rc_message": _UNLIMITED,
    "rc_registration": _UNLIMITED,
    "rc_joins_per_room": _UNLIMITED,
    "rc_room_creation": _UNLIMITED,
    "rc_login": dict.fromkeys(("address", "account", "failed_attempts"), _UNLIMITED),
    "rc_joins": {"local": _UNLIMITED},
    "rc_invites": dict.fromkeys(("per_room", "per_user", "per_issuer"), _UNLIMITED),
}
# Work that no test needs is left to a worker that does not exist.
_IDLE = dict.fromkeys(
    (
        "notify_appservices_from_worker",
        "update_user_directory_from_worker",
        "run_background_tasks_on",
    ),
    "nobody",
) | {"pusher_instances": [], "federation_sender_instances": []}


def require(path, name):
    if not path.exists():
        stop = pytest.fail if os.environ.get("REQUIRE_MATRIX") else pytest.skip
        stop(f"{name} is not installed: `make matrix-tools` adds it")


@functools.cache
def shared_synapse():
    """One for each test process, started when it is first needed."""
    require(PYTHON, "Synapse")
    server = Synapse()
    atexit.register(server.remove)
    server.start()
    return server


class MatrixError(Exception):
    pass


class Synapse:
    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="dejalink-synapse-"))
        self._process = None
        self._numbers = itertools.count()
        self._members = {}
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        bridge = {
            "id": "members",
            "url": None,
            "as_token": BRIDGE_TOKEN,
            "hs_token": "unused",
            "sender_localpart": "member",
            "rate_limited": False,
            "namespaces": {"users": [{"exclusive": True, "regex": "@member.*"}]},
        }
        listener = {"port": self.port, "bind_addresses": ["127.0.0.1"], "type": "http"}
        config = {
            **_LIMITS,
            **_IDLE,
            "server_name": SERVER,
            "listeners": [listener | {"resources": [{"names": ["client"]}]}],
            "trusted_key_servers": [],
            "federation_domain_whitelist": [],
            "report_stats": False,
            "database": {
                "name": "sqlite3",
                "args": {"database": "synapse.db", "cached_statements": 2000},
            },
            "signing_key": f"ed25519 a_test {'A' * 43}",
            "macaroon_secret_key": "test",
            "registration_shared_secret": "test",
            "app_service_config_files": ["bridge.yaml"],
            "enable_registration": True,
            "enable_registration_without_verification": True,
            "experimental_features": {"msc4293_enabled": True},  # a ban can redact
            "bcrypt_rounds": 4,
            "presence": {"enabled": False},
            "stats": {"enabled": False},
            "push": {"enabled": False},
            "user_directory": {"enabled": False},
            "enable_search": False,
            "background_updates": {"sleep_duration_ms": 3_600_000},  # a new database needs none
            "log_config": "log.yaml",
        }
        logs = {"version": 1, "root": {"level": "ERROR"}}
        for name, content in {"synapse": config, "bridge": bridge, "log": logs}.items():
            (self._folder / f"{name}.yaml").write_text(json.dumps(content))

    def start(self):
        with (self._folder / "log").open("ab") as log:
            command = [PYTHON, "-m", "synapse.app.homeserver", "-c", "synapse.yaml"]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        while True:
            try:
                return self.call(None, "GET", "/_matrix/client/versions")
            except OSError:
                assert self._process.poll() is None, (self._folder / "log").read_text()
                time.sleep(0.05)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def remove(self):
        self.kill()
        shutil.rmtree(self._folder)

    def call(self, who, method, *path, body=None, **query):
        """`who` is a member's id, or a token. A path that starts with a slash is taken as it is."""
        if who and who.startswith("@"):
            who, query = BRIDGE_TOKEN, query | {"user_id": who}
        if not path[0].startswith("/"):
            path = ["/_matrix/client/v3", *(quote(part, safe="") for part in path)]
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            headers = {"Authorization": f"Bearer {who}"} if who else {}
            if method != "GET" and not isinstance(body, str):
                body = json.dumps(body or {})
            connection.request(method, f"{'/'.join(path)}?{urlencode(query)}", body, headers)
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        if response.status != 200:
            raise MatrixError(response.status, answer[:300])
        return json.loads(answer)

    def member(self, name):
        """The id of the person with this display name."""
        if name not in self._members:
            body = {
                "type": "m.login.application_service",
                "username": f"member{next(self._numbers)}",
                "inhibit_login": True,
            }
            user = self.call(BRIDGE_TOKEN, "POST", "register", body=body)["user_id"]
            self.call(user, "PUT", "profile", user, "displayname", body={"displayname": name})
            self._members[name] = user
        return self._members[name]

    def register(self, name):
        """A new account with a password. Return its `user_id`, `access_token` and `device_id`."""
        username = f"{name}{next(self._numbers)}"
        body = {"username": username, "password": PASSWORD, "auth": {"type": "m.login.dummy"}}
        return self.call(None, "POST", "register", body=body)

    def log_in(self, user, **more):
        identifier = {"type": "m.id.user", "user": user}
        body = {"type": "m.login.password", "identifier": identifier, "password": PASSWORD}
        return self.call(None, "POST", "login", body=body | more)

    def limit(self, user, *, per_second, burst):
        """Give one account a real rate limit on its events."""
        body = {"messages_per_second": per_second, "burst_count": burst}
        path = f"/_synapse/admin/v1/users/{user}/override_ratelimit"
        self.call(self._operator, "POST", path, body=body)

    @functools.cached_property
    def _operator(self):
        path = "/_synapse/admin/v1/register"
        nonce = self.call(None, "GET", path)["nonce"]
        mac = hmac.new(b"test", f"{nonce}\0operator\0{PASSWORD}\0admin".encode(), "sha1")
        body = {"nonce": nonce, "username": "operator", "password": PASSWORD, "admin": True}
        return self.call(None, "POST", path, body=body | {"mac": mac.hexdigest()})["access_token"]
