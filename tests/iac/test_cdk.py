"""deploy/cdk, type-checked and synthesised."""

import json
import shutil
import subprocess

from harness import stack
from harness.paths import ROOT, tool
from harness.shell import commands_under


def test_the_example_includes_the_whole_template_and_uploads_the_code(shell, unpacked):
    shutil.copytree(ROOT / "deploy/cdk", shell.folder, dirs_exist_ok=True)
    (commands,) = commands_under("CDK", "docs/rollout.md")
    install, synth = commands.splitlines()
    # `make test-iac` has done that step, where there is a network.
    assert install == "npm install"
    (shell.folder / "node_modules").symlink_to(ROOT / ".tools/cdk/node_modules")
    for name in ["node", "npx"]:
        (shell.folder.parent / "bin" / name).symlink_to(shutil.which(name))
    shell.environment |= {
        "BUNDLE": str(unpacked),
        "CDK_DISABLE_CLI_TELEMETRY": "true",
        "CDK_DISABLE_VERSION_CHECK": "true",
        "npm_config_offline": "true",
        "npm_config_update_notifier": "false",
    }
    shell.run(f"{synth} --no-notices")

    path = shell.folder / "cdk.out/dead-letter-office.template.json"
    made, source = json.loads(path.read_text()), stack.template()
    assert "Dead Letter Office" in made["Description"]
    assert made["Parameters"]["WatchTagged"]["Default"] == "true"
    for section in ["Resources", "Outputs"]:
        assert made[section].keys() >= source[section].keys()
    assets = json.loads(path.with_name("dead-letter-office.assets.json").read_text())["files"]
    uploaded = {
        destination["objectKey"]: (path.parent / asset["source"]["path"]).read_bytes()
        for asset in assets.values()
        for destination in asset["destinations"].values()
    }
    for name, program in [
        ("Archive", "archive-to-s3"),
        ("Ticket", "open-ticket"),
        ("Chat", "alarm-to-chat"),
    ]:
        key = made["Resources"][f"{name}Function"]["Properties"]["CodeUri"]["Key"]
        assert uploaded[key] == (unpacked / f"functions/{program}.zip").read_bytes()
    lint = [tool("sam", "cfn-lint"), "--non-zero-exit-code", "error", "--template", path]
    subprocess.run(lint, env=shell.environment, check=True)
