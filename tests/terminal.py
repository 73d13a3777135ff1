"""Drives a command through a real pseudo-terminal."""

import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import suppress


class Terminal:
    def __init__(self, *arguments, **environment):
        self.master, slave = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "gsruntime", *arguments],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | environment,
            # Or a hidden answer would be read from the terminal that runs the tests.
            start_new_session=True,
            # A shell starts a background job with Ctrl-C ignored, and its children inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(slave)
        self.unread = self.seen = b""

    def expect(self, text):
        while text.encode() not in self.unread:
            assert select.select([self.master], [], [], 30)[0], self.unread.decode()
            self.unread += (more := os.read(self.master, 4096))
            self.seen += more
        self.unread = self.unread.partition(text.encode())[2]

    def type(self, text):
        os.write(self.master, text.encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # The process leads its own group. Killing the group also ends its worker processes.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self.master)
