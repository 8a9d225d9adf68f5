"""The last release, from this repository's history, as a peer to measure against."""

import subprocess
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMIT = "d9bab5a"
RUN = sys.executable, "-P", "-c", "from bot.cli import main; main()"


@contextmanager
def checked_out():
    """Its folder. With that as PYTHONPATH, `RUN` is its command."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.tar")
        subprocess.run(["git", "archive", "-o", archive, COMMIT], cwd=ROOT, check=True)
        with tarfile.open(archive) as files:
            files.extractall(folder, filter="data")
        yield folder
