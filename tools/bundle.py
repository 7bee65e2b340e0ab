"""Packs what `sam build` made, so that it can be deployed with no Rust toolchain."""

import argparse
import copy
import hashlib
import io
import json
import tarfile
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from samcli.yamlhelper import yaml_parse

ROOT = Path(__file__).resolve().parents[1]
# By the field `e_machine` of an ELF header.
ARCHITECTURES = {0x3E: "x86_64", 0xB7: "arm64"}
INCLUDED = {
    "LICENSE-MIT": "LICENSE-MIT",
    "LICENSE-APACHE": "LICENSE-APACHE",
    **{name: name for name in ("README.md", "CONTRIBUTING.md", "SECURITY.md")},
    **{f"docs/{it.name}": f"docs/{it.name}" for it in (ROOT / "docs").iterdir()},
    **{
        f"terraform/{it.name}": f"deploy/terraform/{it.name}"
        for it in ROOT.glob("deploy/terraform/*.tf")
    },
}

Template = dict[str, Any]


def functions(template: Template) -> Iterator[tuple[str, dict[str, Any]]]:
    resources = template["Resources"].items()
    return ((name, it) for name, it in resources if it["Type"] == "AWS::Serverless::Function")


def architecture_of(program: bytes) -> str:
    is_elf = program.startswith(b"\x7fELF")
    machine = int.from_bytes(program[18:20], "little") if is_elf else 0
    return ARCHITECTURES.get(machine, "something other than Lambda")


def zipped(program: bytes) -> bytes:
    # It has no date, so that the same program gives the same file and a deploy leaves it alone.
    entry = zipfile.ZipInfo("bootstrap")
    entry.external_attr = 0o100755 << 16
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(entry, program, zipfile.ZIP_DEFLATED, compresslevel=3)
    return content.getvalue()


def take_code(template: Template, built: Path, architecture: str) -> dict[str, bytes]:
    """Returns each function's zip, and points the template at it."""
    files = {}
    del template["Globals"]["Function"]["CodeUri"]
    for name, function in functions(template):
        program = (built / name / "bootstrap").read_bytes()
        if (found := architecture_of(program)) != architecture:
            raise SystemExit(f"{name} was built for {found}, and this bundle is for {architecture}")
        del function["Metadata"]["BuildMethod"]
        path = f"functions/{function['Metadata'].pop('BuildProperties')['Binary']}.zip"
        function["Properties"]["CodeUri"] = path
        files[path] = zipped(program)
    template["Parameters"]["Architecture"] |= {
        "Default": architecture,
        "AllowedValues": [architecture],
        "ConstraintDescription": f"must be {architecture}; the other has a bundle of its own",
    }
    return files


def for_stack_set(template: Template, folder: str) -> Template:
    """Lambda takes code only from a bucket in its own Region."""
    template = copy.deepcopy(template)
    template["Parameters"]["CodeBucketPrefix"] = {
        "Type": "String",
        "Description": "The bundle is in each bucket named this, a dash and a Region.",
    }
    for _, function in functions(template):
        function["Properties"]["CodeUri"] = {
            "Bucket": {"Fn::Sub": "${CodeBucketPrefix}-${AWS::Region}"},
            "Key": f"{folder}/{function['Properties']['CodeUri']}",
        }
    return template


def write_archive(path: Path, folder: str, files: dict[str, bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size = len(content)
            # A zip cannot hold a date before 1980, and some tools zip what they deploy.
            entry.mtime = 315_619_200
            archive.addfile(entry, io.BytesIO(content))


def main(built: Path, architecture: str, destination: Path) -> None:
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    folder = f"dead-letter-office-{version}-{architecture}"
    template = dict(yaml_parse((ROOT / "template.yaml").read_text()))
    files = take_code(template, built, architecture)
    # As JSON, since Terraform's AWS provider cannot read this template's YAML.
    files["template.json"] = json.dumps(template, indent=1).encode()
    files["stackset.json"] = json.dumps(for_stack_set(template, folder), indent=1).encode()
    files |= {name: (ROOT / source).read_bytes() for name, source in INCLUDED.items()}
    sums = (f"{hashlib.sha256(it).hexdigest()}  {name}\n" for name, it in sorted(files.items()))
    files["SHA256SUMS"] = "".join(sums).encode()
    write_archive(destination / f"{folder}.tar.gz", folder, files)
    print(destination / f"{folder}.tar.gz")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("built", type=Path, help="has a folder for each function, by logical id")
    parser.add_argument("architecture", choices=ARCHITECTURES.values())
    parser.add_argument("destination", type=Path)
    main(**vars(parser.parse_args()))
