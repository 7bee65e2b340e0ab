"""Starts a consumer and splits what it prints into events, as Lambda and awslogs do."""

import os
import re
import struct
import subprocess
import threading
import time
from pathlib import Path
from typing import IO

from .recording import LOGS, Event

CONSUMERS = LOGS / "consumers"
# A frame on the runtime's log channel has a type, a length and a time in microseconds.
FRAME_HEADER = struct.Struct(">IIQ")


class Output:
    def __init__(self, command: list[str], env: dict[str, str], tools: Path, home: str) -> None:
        self.events: list[tuple[float, str]] = []
        self.home = home
        self.tools = tools
        channel, writer = os.pipe()
        env = {key: value.replace("$CHANNEL", str(writer)) for key, value in env.items()}
        self.process = subprocess.Popen(
            command,
            cwd=CONSUMERS,
            env={"PATH": os.environ["PATH"], "PYTHONDONTWRITEBYTECODE": "1", **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[writer],
        )
        os.close(writer)
        threading.Thread(target=self.read_lines, args=[self.process.stdout], daemon=True).start()
        threading.Thread(target=self.read_frames, args=[channel], daemon=True).start()

    def read_lines(self, stream: IO[bytes]) -> None:
        for line in stream:
            self.events.append((time.time(), line.decode().removesuffix("\n")))

    def read_frames(self, channel: int) -> None:
        with os.fdopen(channel, "rb") as stream:
            while header := stream.read(FRAME_HEADER.size):
                _, length, microseconds = FRAME_HEADER.unpack(header)
                self.events.append((microseconds / 1e6, stream.read(length).decode()))

    def take(self, since: float) -> list[Event]:
        """CloudWatch Logs has no empty events, so blank lines are lost."""
        time.sleep(0.1)
        events, self.events = sorted(self.events, key=lambda event: event[0]), []
        return [(max(0, int((at - since) * 1000)), self.moved(it)) for at, it in events if it]

    def moved(self, text: str) -> str:
        """Gives every file the path that it would have when deployed."""
        text = re.sub(r"/[\w./-]*/site-packages", self.home, text)
        text = re.sub(r"/[\w./-]*/lib/python3", "/usr/lib/python3", text)
        return text.replace(str(self.tools), self.home).replace(str(CONSUMERS), self.home)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
