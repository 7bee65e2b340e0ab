"""Where the project, its tools and its binaries are."""

import functools
import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def tool(environment: str, name: str) -> Path:
    return _existing(ROOT / ".tools" / environment / "bin" / name, "make tools")


def spec(name: str) -> Path:
    return _existing(ROOT / ".tools" / "specs" / f"{name}.json", "make tools")


def binary(name: str, profile: str = "debug") -> Path:
    remedy = "make build" if profile == "debug" else "make bench"
    return _existing(target_directory() / profile / name, remedy)


def released(name: str) -> Path:
    return _existing(ROOT / ".tools" / "released" / name, "make released")


def as_deployed(name: str) -> Path:
    return _existing(target_directory() / "lambda" / name / "bootstrap", "make bench")


@functools.cache
def target_directory() -> Path:
    command = ["cargo", "metadata", "--no-deps", "--format-version=1"]
    return Path(json.loads(subprocess.check_output(command, cwd=ROOT))["target_directory"])


def _existing(path: Path, remedy: str) -> Path:
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing; run `{remedy}`")
    return path
