"""Builds the release's programs from git's history. Takes a folder, and the programs to put in it.

The dependencies that are built already are used again, and the current programs are left alone.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "237d9373e98593eff1ac2a6bc6f097e477e2e29e"


def check_out(tree: Path) -> None:
    archive = subprocess.run(["git", "archive", RELEASE], stdout=subprocess.PIPE)
    if archive.returncode != 0:
        raise SystemExit(
            f"this needs commit {RELEASE}; in a shallow clone, `git fetch --unshallow`"
        )
    subprocess.run(["tar", "-x", "-C", tree], input=archive.stdout, check=True)


def use_todays_sdk(tree: Path) -> None:
    """`aws login` and `dlo ui` turn on features below the SDK. Without them it is built again."""
    manifest = tree / "Cargo.toml"
    text = manifest.read_text().replace('"sso"]', '"sso", "credentials-login"]')
    manifest.write_text(re.sub(r'(aws-config = { version = )"[\d.]+"', r'\1"1"', text))
    lines = Path("ui/Cargo.toml").read_text().splitlines(keepends=True)
    axum = next(line for line in lines if line.startswith("axum = "))
    cli = tree / "cli" / "Cargo.toml"
    cli.write_text(cli.read_text().replace("[dependencies]\n", f"[dependencies]\n{axum}"))
    shutil.copy("Cargo.lock", tree)


def build(tree: Path, programs: list[str]) -> None:
    metadata = subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"])
    environment = {
        # Intermediate files are shared with the current tree, and finished programs are not.
        "CARGO_BUILD_BUILD_DIR": json.loads(metadata)["build_directory"],
        "CARGO_TARGET_DIR": str(tree / "target"),
        # Cargo would take our crates in the two trees for the same ones, and go by file times.
        # It keeps apart whatever was built through a wrapper, even one that does nothing.
        "RUSTC_WORKSPACE_WRAPPER": "/usr/bin/env",
        "CARGO_INCREMENTAL": "0",
    }
    # There are no examples. Asking for them picks the features that `--all-targets` does.
    command = ["cargo", "build", "--workspace", "--examples"]
    command += [f"--bin={name}" for name in programs]
    subprocess.run(command, cwd=tree, env=os.environ | environment, check=True)


def main(folder: Path, programs: list[str]) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        tree = Path(temporary)
        check_out(tree)
        use_todays_sdk(tree)
        build(tree, programs)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(tree / "template.yaml", folder)
        for name in programs:
            shutil.copy(tree / "target" / "debug" / name, folder)


main(Path(sys.argv[1]), sys.argv[2:])
