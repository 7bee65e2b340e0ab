"""`dlo ui` as a process, and plain HTTP to it, as from a browser that has opened its link."""

import contextlib
import http.client
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode, urlsplit

from harness.paths import binary

Form = Mapping[str, str | Sequence[str]]


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()


class Ui:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdout
        self.process = process
        self.link = process.stdout.readline().strip()
        if not self.link:
            raise RuntimeError(f"`dlo ui` stopped with status {process.wait()}")
        self.host = urlsplit(self.link).netloc
        self.url = f"http://{self.host}"
        self.cookie = ""
        opened = self.request("GET", self.link.removeprefix(self.url))
        self.cookie = opened.headers["Set-Cookie"].split(";")[0]

    def request(self, method: str, path: str, form: Form | None = None, **headers: str) -> Reply:
        """It follows no redirect. A header that is given as empty is left out."""
        usual = {"Host": self.host, "Cookie": self.cookie}
        if method == "POST":
            usual |= {"Origin": self.url, "Content-Type": "application/x-www-form-urlencoded"}
        given = {name.replace("_", "-"): value for name, value in headers.items()}
        sent = {name: value for name, value in (usual | given).items() if value}
        with contextlib.closing(http.client.HTTPConnection(self.host, timeout=120)) as connection:
            connection.request(method, path, urlencode(form or {}, doseq=True), sent)
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())

    def get(self, path: str) -> Reply:
        reply = self.request("GET", path)
        return self.get(reply.headers["Location"]) if reply.status == 303 else reply

    def post(self, path: str, form: Form | None = None) -> str:
        """Returns the address that it leads to."""
        reply = self.request("POST", path, form)
        if reply.status != 303:
            raise RuntimeError(f"POST {path} gave {reply.status}:\n{reply.text}")
        return str(reply.headers["Location"])

    def interrupt(self) -> int:
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)


@contextlib.contextmanager
def start(
    environment: dict[str, str], *arguments: str, profile: str = "debug", stderr: int | None = None
) -> Iterator[Ui]:
    command = [str(binary("dlo", profile)), "ui", "--no-open", *arguments]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=stderr, text=True
    ) as process:
        try:
            yield Ui(process)
        finally:
            process.kill()
