import os
import pty
import select
import signal
import subprocess
import termios

import pytest

from tests.support.process import COMMAND

UP = b"\x1b[A"


@pytest.mark.process
def test_up_brings_back_the_last_line_and_ctrl_c_leaves_the_terminal_as_it_was(dejalink):
    keyboard, terminal = pty.openpty()
    modes = termios.tcgetattr(terminal)

    def wait_for(expected):
        seen = b""
        while expected not in seen:
            assert select.select([keyboard], [], [], 60)[0], seen
            seen += os.read(keyboard, 4096)

    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen(
        [COMMAND, "chat"], env=dejalink.env, cwd=dejalink.folder, **streams
    ) as chat:
        try:
            # This test blocks the loop of the web's stand-in, so a visit would wait to time out.
            os.write(keyboard, b"/settings fetch off\nhttps://news.example/a\n")
            wait_for(b"new here")
            os.write(keyboard, UP + b"\n")
            wait_for(b"Same link")
        finally:
            chat.send_signal(signal.SIGINT)
    assert termios.tcgetattr(terminal) == modes
    os.close(keyboard)
    os.close(terminal)
