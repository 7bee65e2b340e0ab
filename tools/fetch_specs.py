"""Fetches the vendors' own API descriptions from npm, for the contract tests."""

import base64
import hashlib
import io
import json
import os
import re
import sys
import tarfile
import urllib.request
from pathlib import Path
from typing import Any

REGISTRY = os.environ.get("NPM_CONFIG_REGISTRY", "https://registry.npmjs.org").rstrip("/")
GITHUB = (
    "@octokit/openapi/-/openapi-24.0.0.tgz",
    "KIpEIm6oND1tyTT3m/xyJZVJuduifs9BKLevaIjm+MBheg4ossTzLrx2leNgJoXccoIx5SjGGH/Esu/yecjirg==",
    "package/generated/api.github.com.json",
)
ADF = (
    "@atlaskit/adf-schema/-/adf-schema-57.7.22.tgz",
    "6v/cNmo2VmOmAjVKZ8lP0LhtnzlHRpnhh1wYG+TrHaa9xB/aFHv+iRGyJxb6f5fZniV7wR2AJTAwOmntwQD3cw==",
    "package/dist/json-schema/v1/full.json",
)


def fetch(tarball: str, sha512: str, member: str) -> Any:
    with urllib.request.urlopen(f"{REGISTRY}/{tarball}", timeout=120) as reply:
        packed = reply.read()
    if hashlib.sha512(packed).digest() != base64.b64decode(sha512):
        raise SystemExit(f"{tarball} is not the file that was pinned")
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        return json.load(archive.extractfile(member) or io.BytesIO())


def main(folder: Path) -> None:
    github = fetch(*GITHUB)
    # All of it is 13 MB, which each test process would parse.
    is_used = re.compile(
        r"/repos/{owner}/{repo}($|/issues|/installation|/assignees)|/app/inst|/orgs/{org}/issue-types"
    )
    paths = {path: it for path, it in github["paths"].items() if is_used.match(path)}
    shared = {
        "parameters": github["components"]["parameters"],
        "schemas": {"app-permissions": github["components"]["schemas"]["app-permissions"]},
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "adf.json").write_text(json.dumps(fetch(*ADF)))
    (folder / "github.json").write_text(json.dumps({"paths": paths, "components": shared}))


main(Path(sys.argv[1]))
