"""Packs the `dlo` of a wheel with its licences and its manual, for people who have no Python."""

import io
import sys
import tarfile
import zipfile
from pathlib import Path


def main(wheel: Path) -> None:
    _, version, *_, platform = wheel.stem.split("-")
    name = f"dlo-{version}-{platform}"
    with zipfile.ZipFile(wheel) as files:
        (inside,) = (it for it in files.namelist() if it.endswith("/scripts/dlo"))
        program = files.read(inside)
    entry = tarfile.TarInfo(f"{name}/dlo")
    entry.size, entry.mode, entry.mtime = len(program), 0o755, int(wheel.stat().st_mtime)
    with tarfile.open(wheel.with_name(f"{name}.tar.gz"), "w:gz", compresslevel=3) as archive:
        archive.addfile(entry, io.BytesIO(program))
        for path in map(Path, ["LICENSE-MIT", "LICENSE-APACHE", "docs/cli.md"]):
            archive.add(path, f"{name}/{path.name}")
    print(wheel.with_name(f"{name}.tar.gz"))


for argument in sys.argv[1:]:
    main(Path(argument))
