"""What the demo prints."""

import json
import re
import shlex
import textwrap
import time

from harness.paths import ROOT, binary, tool
from harness.stack import Stack
from harness.stand_ins import GitHub

STARTED = time.monotonic()


def step(text: str) -> None:
    print(f"[{time.monotonic() - STARTED:3.0f} s] {text}", flush=True)


def note(text: str) -> None:
    print(textwrap.indent(text, " " * 8), flush=True)


def panel(title: str, text: str) -> None:
    body = textwrap.indent(text, "│ ", lambda _: True)
    print(f"\n┌─ {title}\n{body}\n└─\n", flush=True)


def without_links(text: str) -> str:
    """The console's addresses fill the screen, and lead nowhere here."""
    return re.sub(r"https://console\.[^)|]*", "…", text)


def archive(shop: Stack) -> None:
    bucket = shop.outputs["BucketName"]
    records = shop.aws.archived(bucket)
    keys = "\n".join(f"s3://{bucket}/{key}" for key in shop.aws.keys(bucket, "letters/"))
    shown = ("message_id", "sent_at", "source_queue_arn", "error", "body")
    first = json.dumps({name: records[0][name] for name in shown}, indent=2)
    panel(f"Archive: {len(records)} letters", f"{keys}\n\nPart of one:\n{first}")


def tickets(github: GitHub) -> None:
    """The first in full, and the others as far as they differ from it."""
    for issue in github.issues:
        text = without_links(issue.text).split("\n\n", 1)[1]
        if issue is not github.issues[0]:
            text = text.split("### Next steps")[0] + "…"
        panel(f"GitHub #{issue.number}: {issue.title}", text)


def chat(texts: list[str]) -> None:
    panel(f"Slack: {len(texts)} messages", "\n".join(text.splitlines()[0] for text in texts))
    panel("Slack: the last of them in full", without_links(texts[-1]))


def invitation(environment: dict[str, str]) -> None:
    """Writes the variables that point a shell, or `cargo lambda watch`, at what is running."""
    variables = {name: it for name, it in environment.items() if name.startswith(("AWS", "DLO"))}
    folders = shlex.quote(f"{binary('dlo').parent}:{tool('sam', 'sam').parent}")
    lines = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    lines.append(f'export PATH={folders}:"$PATH"')
    lines.append("unset AWS_PROFILE AWS_SESSION_TOKEN")
    (ROOT / ".tools" / "demo.env").write_text("\n".join(lines) + "\n")
    step("It stays up until Ctrl-C. In another terminal: . .tools/demo.env && dlo incidents")
