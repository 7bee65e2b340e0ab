"""A person at a terminal, who types a guide's commands and answers their questions."""

import contextlib
import os
import pty
import re
import select
import subprocess
import termios
from dataclasses import dataclass
from pathlib import Path

from harness.paths import ROOT
from harness.serving import wait_for

PATIENCE_SECONDS = 90


def commands_under(heading: str, page: str) -> list[str]:
    """The shell blocks of one section of a page."""
    sections = re.split(r"^##+ ", (ROOT / page).read_text(), flags=re.M)
    (section,) = (it for it in sections if it.startswith(f"{heading}\n"))
    blocks = re.findall(r"^```sh\n(.*?)^```", section, re.M | re.S)
    if not blocks:
        raise LookupError(f"{page} has no commands under {heading}")
    return blocks


@dataclass
class Shell:
    folder: Path
    environment: dict[str, str]

    def run(self, script: str, answers: dict[str, str] | None = None, status: int = 0) -> str:
        """Types each answer once the screen has shown its key, and returns the whole screen."""
        waiting = list((answers or {}).items())
        keyboard, terminal = pty.openpty()
        process = subprocess.Popen(
            ["bash", "-e", "-c", script],
            cwd=self.folder,
            env=self.environment | {"TERM": "xterm", "NO_COLOR": "1"},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
        )
        os.close(terminal)
        screen, answered = "", 0
        try:
            while shown := _read(keyboard):
                screen += shown
                if waiting and waiting[0][0] in screen[answered:]:
                    _type(keyboard, waiting.pop(0)[1])
                    answered = len(screen)
            if process.wait(timeout=5) != status or waiting:
                raise AssertionError(f"exit {process.returncode}, not asked {waiting}:\n{screen}")
        except subprocess.TimeoutExpired:
            raise AssertionError(f"it is still waiting:\n{screen}") from None
        finally:
            process.kill()
            os.close(keyboard)
        return screen


def _read(keyboard: int) -> str:
    """Nothing once the commands have ended, or have been silent for too long."""
    if not select.select([keyboard], [], [], PATIENCE_SECONDS)[0]:
        return ""
    try:
        return os.read(keyboard, 65_536).decode(errors="replace")
    except OSError:
        return ""


def _type(keyboard: int, answer: str) -> None:
    # A prompt for a secret discards what is typed before it has turned the terminal's echo off.
    with contextlib.suppress(TimeoutError):
        wait_for("no echo", lambda: not termios.tcgetattr(keyboard)[3] & termios.ECHO, 1)
    os.write(keyboard, f"{answer}\n".encode())
