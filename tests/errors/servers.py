"""What the libraries talk to. All of it is on the loopback address and ends with the run."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Stub(BaseHTTPRequestHandler):
    """Answers as the first part of the path says."""

    def do_GET(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        _, how, what, *_ = [*self.path.split("/"), ""]
        if how == "status":
            self.reply(int(what), "{}")
        elif how == "decline":
            error = {"code": what, "message": "The charge failed", "request": uuid.uuid4().hex}
            self.reply(402, json.dumps({"error": error}))
        elif how == "aws":
            self.reply(400, json.dumps({"__type": what, "message": "The request was rejected"}))
        elif how == "s3":
            self.reply(403, f"<Error><Code>{what}</Code><Message>Not possible</Message></Error>")
        elif how == "html":
            self.reply(200, "<html>")
        elif how == "slow":
            time.sleep(0.3)

    def do_POST(self) -> None:
        self.do_GET()

    def reply(self, status: int, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def web_server() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Stub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextmanager
def closed_port() -> Iterator[int]:
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@contextmanager
def postgres() -> Iterator[str]:
    """Needs PostgreSQL's `initdb` and `pg_ctl` on the PATH."""
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.getuid() == 0 else None
    with closed_port() as free_port:
        port = free_port
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)

        def run(*command: str) -> None:
            subprocess.run(command, user=user, cwd=data, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "--auth=trust", "--username=shop", "-E", "UTF8", data)
        run("pg_ctl", "-D", data, "-o", f"-h 127.0.0.1 -p {port} -k {data}", "start")
        try:
            yield f"host=127.0.0.1 port={port} user=shop dbname=postgres"
        finally:
            run("pg_ctl", "-D", data, "-m", "immediate", "stop")
