"""Installs cargo-deny and cargo-machete into `bin` of the folder that it is given.

conda-forge's builds take seconds to fetch. Where none is pinned, the same version is compiled.
"""

import hashlib
import io
import platform
import subprocess
import sys
import tarfile
import urllib.request
import zipfile
from pathlib import Path

import zstandard

CHANNEL = "https://conda.anaconda.org/conda-forge"
VERSIONS = {"cargo-deny": "0.19.0", "cargo-machete": "0.9.1"}
# By system, processor and program: conda's name for the platform, the build, and its SHA-256.
BUILDS = {
    ("Linux", "x86_64", "cargo-deny"): (
        "linux-64",
        "hb17b654_0",
        "2fde7b941f0dbffabd1bbf73bd28bc7f68b122b3aa096fb8da26feca76000ce8",
    ),
    ("Linux", "x86_64", "cargo-machete"): (
        "linux-64",
        "hb17b654_0",
        "6518233532c927a7b20dd22b8727ded255347657f3ab7b3e4a805b8f500c912d",
    ),
}


def download(url: str, sha256: str) -> bytes:
    with urllib.request.urlopen(url, timeout=120) as reply:
        package = bytes(reply.read())
    if hashlib.sha256(package).hexdigest() != sha256:
        raise SystemExit(f"{url} is not the file that was pinned")
    return package


def program_in(package: bytes, name: str) -> bytes:
    """A `.conda` file is a zip, whose `pkg-*.tar.zst` holds the files to install."""
    with zipfile.ZipFile(io.BytesIO(package)) as outer:
        (inner,) = (member for member in outer.namelist() if member.startswith("pkg-"))
        files = zstandard.ZstdDecompressor().stream_reader(outer.read(inner)).read()
    with tarfile.open(fileobj=io.BytesIO(files)) as archive:
        if (program := archive.extractfile(f"bin/{name}")) is None:
            raise SystemExit(f"the package has no program {name}")
        return program.read()


def install(name: str, version: str, folder: Path) -> None:
    pinned = BUILDS.get((platform.system(), platform.machine(), name))
    if pinned is None:
        command = ["cargo", "install", "--locked", "--root", str(folder), f"{name}@{version}"]
        subprocess.run(command, check=True)
        return
    subdir, build, sha256 = pinned
    package = download(f"{CHANNEL}/{subdir}/{name}-{version}-{build}.conda", sha256)
    path = folder / "bin" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(program_in(package, name))
    path.chmod(0o755)


def main(folder: Path) -> None:
    for name, version in VERSIONS.items():
        install(name, version, folder)


main(Path(sys.argv[1]))
