"""Installs pinned builds from conda-forge. Takes a folder, and the packages to put in it.

They take seconds to fetch. Where no build of a cargo tool is pinned, that version is compiled.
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

CHANNEL = "https://conda.anaconda.org/conda-forge/linux-64"
# The version, the build for x86-64 Linux, and its SHA-256.
PACKAGES = {
    "cargo-deny": (
        "0.19.0",
        "hb17b654_0",
        "2fde7b941f0dbffabd1bbf73bd28bc7f68b122b3aa096fb8da26feca76000ce8",
    ),
    "cargo-machete": (
        "0.9.1",
        "hb17b654_0",
        "6518233532c927a7b20dd22b8727ded255347657f3ab7b3e4a805b8f500c912d",
    ),
    "opentofu": (
        "1.11.5",
        "ha770c72_0",
        "e960bb0f76a530a78c50a36f9e4cbfc69c64dcf2162382a1d250afa7f8dca27b",
    ),
    "terraform-provider-aws": (
        "6.46.0",
        "h520bb56_0",
        "63a69da2df254f8d5c4ce76162ad9b1f56f065877875d35cf95828fa5e6af7a7",
    ),
}


def download(url: str, sha256: str) -> bytes:
    with urllib.request.urlopen(url, timeout=120) as reply:
        package = bytes(reply.read())
    if hashlib.sha256(package).hexdigest() != sha256:
        raise SystemExit(f"{url} is not the file that was pinned")
    return package


def unpack(package: bytes, folder: Path) -> None:
    """A `.conda` file is a zip, whose `pkg-*.tar.zst` holds the files to install."""
    with zipfile.ZipFile(io.BytesIO(package)) as outer:
        (inner,) = (member for member in outer.namelist() if member.startswith("pkg-"))
        files = zstandard.ZstdDecompressor().stream_reader(outer.open(inner))
        with tarfile.open(fileobj=files, mode="r|") as archive:
            archive.extractall(folder, filter="data")


def install(name: str, folder: Path) -> None:
    version, build, sha256 = PACKAGES[name]
    if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
        unpack(download(f"{CHANNEL}/{name}-{version}-{build}.conda", sha256), folder)
    elif name.startswith("cargo-"):
        command = ["cargo", "install", "--locked", "--root", str(folder), f"{name}@{version}"]
        subprocess.run(command, check=True)
    else:
        raise SystemExit(f"no build of {name} is pinned for this machine; use x86-64 Linux")


for package_name in sys.argv[2:]:
    install(package_name, Path(sys.argv[1]))
