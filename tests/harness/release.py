"""The bundle and the wheel, packed by the release's own tools from debug builds."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from harness.local_aws import LocalAws
from harness.paths import ROOT, binary, tool
from harness.shell import Shell
from harness.stack import template

ARCHITECTURE = {"aarch64": "arm64"}.get(platform.machine(), platform.machine())
# Maturin builds one package, for which Cargo would choose other features and build the SDK again.
# It also moves the program while it packs it, so it gets a copy: other tests are running that one.
CARGO = """#!/bin/sh
[ "$1" = rustc ] || exec {cargo} "$@"
{cargo} build --workspace --examples --bin dlo --message-format json | sed 's|"{built}"|"{copy}"|g'
"""


def built_functions(folder: Path) -> Path:
    """As `sam build` lays them out."""
    for name, resource in template()["Resources"].items():
        if resource["Type"] == "AWS::Serverless::Function":
            program = binary(resource["Metadata"]["BuildProperties"]["Binary"])
            (folder / name).mkdir(parents=True)
            subprocess.run(["strip", "-o", folder / name / "bootstrap", program], check=True)
    return folder


def pack_bundle(
    built: Path, destination: Path, architecture: str = ARCHITECTURE
) -> "subprocess.CompletedProcess[str]":
    command = [sys.executable, str(ROOT / "tools/bundle.py"), str(built), architecture]
    return subprocess.run([*command, str(destination)], capture_output=True, text=True)


def bundle(scratch: Path, destination: Path) -> Path:
    packed = pack_bundle(built_functions(scratch / "built"), destination)
    packed.check_returncode()
    return Path(packed.stdout.strip())


def wheel(scratch: Path, destination: Path) -> Path:
    cargo, built, copy = scratch / "cargo", binary("dlo"), scratch / "dlo"
    subprocess.run(["strip", "-o", copy, built], check=True)
    cargo.write_text(CARGO.format(cargo=shutil.which("cargo"), built=built, copy=copy))
    cargo.chmod(0o755)
    command = [str(tool("wheel", "maturin")), "build", "--manifest-path", "cli/Cargo.toml"]
    command += ["--compatibility", "linux", "--compression-level", "1", "--out", str(destination)]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"CARGO": str(cargo)}, check=True)
    return next(destination.glob("*.whl"))


def newcomer(aws: LocalAws, bundle: Path, home: Path) -> Shell:
    """In an empty folder, with the bundle in Downloads, the SAM CLI, uv and `dlo`, and no Rust."""
    programs, downloads, folder = home / "bin", home / "Downloads", home / "work"
    for made in (programs, downloads, folder):
        made.mkdir()
    (downloads / bundle.name).symlink_to(bundle)
    for program in (tool("sam", "sam"), tool("uv", "uv"), binary("dlo")):
        (programs / program.name).symlink_to(program)
    path = f"{home}/.local/bin:{programs}:{aws.environment['PATH']}"
    if shutil.which("cargo", path=path):
        raise RuntimeError("a newcomer has no Cargo, so it must not be in /usr/bin")
    return Shell(
        folder,
        aws.environment
        | {"HOME": str(home), "PATH": path, "SAM_CLI_POLL_DELAY": "0.5"}
        | {"UV_OFFLINE": "1", "UV_PYTHON": sys.executable},
    )
