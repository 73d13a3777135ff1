"""A real `gsr serve` process, and plain sockets to it."""

import re
import socket
import subprocess
import sys
import time

TELNET_COMMAND = re.compile(rb"\xff[\xfb-\xfe].|\xff\xf9", re.DOTALL)


class Server:
    def __init__(self, log, *options):
        self.log, self.clients = log, []
        command = [sys.executable, "-m", "gsruntime", "serve", "--port", "0", *map(str, options)]
        with log.open("w") as file:
            self.process = subprocess.Popen(command, stderr=file, cwd=log.parent)
        while not (listening := re.search(r"Listening on 127.0.0.1 port (\d+)", log.read_text())):
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.05)
        self.port = int(listening[1])

    def connect(self):
        self.clients.append(Client(self.port))
        return self.clients[-1]

    def register(self, name, password="open sesame"):
        client = self.connect()
        client.ask(f"{name}\r\n{password}\r\n{password}", "Here: ")
        return client

    def log_in(self, name, password="open sesame"):
        client = self.connect()
        client.ask(f"{name}\r\n{password}", "Welcome, ")
        return client

    def kill(self):
        self.process.kill()
        self.process.wait()
        for client in self.clients:
            client.socket.close()


class Client:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=30)
        self.received, self.position = b"", 0

    @property
    def text(self):
        return TELNET_COMMAND.sub(b"", self.received).decode(errors="ignore")

    def expect(self, pattern):
        give_up = time.monotonic() + 60
        while not (found := re.compile(pattern).search(self.text, self.position)):
            try:
                data = self.socket.recv(65536)
            except TimeoutError:
                data = b""
            assert data and time.monotonic() < give_up, (
                f"{pattern!r} is not in {self.text[self.position :]!r}"
            )
            self.received += data
        self.position = found.end()
        return found

    def send(self, line):
        self.socket.sendall(line.encode() + b"\r\n")

    def ask(self, line, pattern):
        self.send(line)
        return self.expect(pattern)
