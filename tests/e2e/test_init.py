"""`dlo init`. test_first_use.py deploys what it writes."""

import json
import shutil
import tomllib

import pytest

from harness import release

pytestmark = pytest.mark.xdist_group("first use")
ACCOUNT = "us-east-1:000000000000"


@pytest.fixture
def init(shell, own_aws, unpacked):
    own_aws.queue_pair("orders")

    def init(flags, answers=None, status=0, bundle=unpacked):
        # With no answers there is no terminal either, as in a script.
        typed = "" if answers else "< /dev/null"
        return shell.run(f"dlo init --bundle {bundle} {flags} {typed}", answers, status)

    return init


@pytest.fixture
def services(shell, github, slack):
    """The flags that give both services, with their secrets as an editor on Windows saves them."""
    for name, secret in [("token", github.token), ("hook", slack.secret())]:
        (shell.folder.parent / name).write_text(f"\ufeff{secret}\r\n")
    return (
        f"--queue orders-dlq --tracker GitHub --project {github.url}/{github.project}/issues "
        "--tracker-token-file ../token --chat slack --chat-webhook-file ../hook"
    )


def parameters(shell):
    written = tomllib.loads((shell.folder / "samconfig.toml").read_text())
    overrides = written["default"]["global"]["parameters"]["parameter_overrides"]
    return dict(it.split("=", 1) for it in overrides)


def secrets(aws):
    client = aws.client("secretsmanager")
    names = [it["Name"] for it in client.list_secrets()["SecretList"]]
    return {name: client.get_secret_value(SecretId=name)["SecretString"] for name in names}


def test_with_the_products_named_it_asks_five_questions(init, shell, own_aws, github, slack):
    key = own_aws.client("kms").create_key()["KeyMetadata"]
    own_aws.queue_pair("billing", KmsMasterKeyId=key["KeyId"])
    own_aws.queue_pair("refunds", KmsMasterKeyId="alias/refunds")
    own_aws.client("sqs").tag_queue(
        QueueUrl=own_aws.queue_pair("worker")[1], Tags={"dlo:log-group": "/ecs/worker"}
    )
    answers = {
        "Which should be watched?": "billing-dlq, 3 4",
        "project, or nothing": f"{github.url}/{github.project}",
        "A GitHub token": github.token,
        "A webhook of": slack.secret(),
        "[y/N]": "y",
    }
    screen = init("--tracker github --chat slack --log-group /ecs/billing", answers)
    written = parameters(shell)
    assert secrets(own_aws) == {
        "dead-letter-office/tracker": github.token,
        "dead-letter-office/chat": slack.secret(),
    }
    assert written.pop("TrackerSecret").startswith(f"arn:aws:secretsmanager:{ACCOUNT}:secret:dead")
    assert ":secret:dead-letter-office/chat-" in written.pop("ChatSecret")
    assert written == {
        "CreateQueues": "false",
        "Monitoring": "lean",
        "WatchQueues": ",".join(
            f"arn:aws:sqs:{ACCOUNT}:{name}-dlq" for name in ["billing", "refunds", "worker"]
        ),
        "LogGroups": ",".join(
            f"arn:aws:logs:{ACCOUNT}:log-group:/ecs/{name}:*" for name in ["billing", "worker"]
        ),
        "OtherKmsKeys": key["Arn"],
        "Tracker": "github",
        "TrackerUrl": github.url,
        "TrackerProject": github.project,
        "Chat": "slack",
    }
    assert "the key behind alias/refunds" in screen
    assert (github.issues, slack.messages) == ([], [])


def test_nothing_is_stored_or_replaced_unasked(init, services, shell, own_aws, github):
    assert "pass --yes" in init(services, status=4)
    init(services, {"[y/N]": "n"}, status=4)
    assert (secrets(own_aws), list(shell.folder.iterdir())) == ({}, [])

    init(f"{services} --yes")
    assert secrets(own_aws)["dead-letter-office/tracker"] == github.token
    assert "samconfig.toml is here already" in init(f"{services} --yes", status=2)
    first = parameters(shell)
    (shell.folder / "samconfig.toml").unlink()
    assert "dead-letter-office/tracker exists" in init(f"{services} --yes", status=2)
    init(f"{services} --yes --overwrite")
    assert parameters(shell) == first

    kept = services.replace("token-file ../token", "secret dead-letter-office/tracker")
    init(kept.replace("webhook-file ../hook", "secret dead-letter-office/chat") + " --overwrite")
    assert parameters(shell) == first


def test_a_secret_that_is_refused_is_not_stored_unless_the_check_is_waived(
    init, services, shell, own_aws
):
    (shell.folder.parent / "token").write_text("ghp_mistyped")
    screen = init(f"{services} --yes", status=1)
    assert "secret_refused" in screen and "ghp_mistyped" not in screen
    assert (secrets(own_aws), list(shell.folder.iterdir())) == ({}, [])
    init(f"{services} --yes --no-check")
    assert len(secrets(own_aws)) == 2


def test_each_mistake_names_its_fix_and_writes_nothing(init, shell, unpacked, bundle, tmp_path):
    for flags, status, fix in [
        ("", 2, "name the queues to watch with --queue"),
        ("--queue orders", 1, "its dead-letter queue is `orders-dlq`"),
        ("--queue orders-dql", 1, "did you mean `orders-dlq`"),
        ("--queue orders-dlq --tracker jira", 2, "needs --project"),
        ("--queue orders-dlq --project https://git.test/a/b", 2, "pass --tracker with one of"),
        ("--queue orders-dlq --project github.com/a/b", 2, "needs a token"),
        ("--queue orders-dlq --chat teams --chat-secret nothing", 2, "--chat-secret is not"),
        ("--queue orders-dlq --region us-east-1,eu-west-1", 2, "one --region"),
    ]:
        assert fix in init(flags, status=status), flags

    changed = shutil.copytree(unpacked, tmp_path / "changed")
    (changed / "functions/open-ticket.zip").write_bytes(b"x")
    assert "open-ticket.zip has been changed" in init("", status=1, bundle=changed)
    (tmp_path / "half.tar.gz").write_bytes(bundle.read_bytes()[:100_000])
    assert "cannot be used as a release bundle" in init(
        "", status=1, bundle=tmp_path / "half.tar.gz"
    )
    assert "pass --bundle" in shell.run("dlo init", status=2)
    assert list(shell.folder.iterdir()) == []


def test_its_json_has_the_commands_to_run(init, shell):
    init("--queue orders-dlq --stack shop --json > ../answer")
    assert json.loads((shell.folder.parent / "answer").read_text())["commands"] == [
        "sam deploy",
        f"dlo drill arn:aws:sqs:{ACCOUNT}:orders-dlq --now --stack shop",
    ]


def test_a_folder_with_another_build_is_not_taken_for_the_bundle(init, shell, bundle):
    init("--queue orders-dlq", bundle=bundle)
    init("--queue orders-dlq --overwrite", bundle=bundle)
    (sums,) = shell.folder.glob("*/SHA256SUMS")
    sums.write_text("".join(sums.read_text().splitlines(keepends=True)[1:]))
    assert "has something else" in init("--queue orders-dlq --overwrite", status=1, bundle=bundle)


def test_in_a_checkout_the_build_is_given_the_architecture_that_is_deployed(shell, own_aws):
    own_aws.queue_pair("orders")
    (shell.folder / "functions/archive-to-s3").mkdir(parents=True)
    assert "sam build && sam deploy" in shell.run("dlo init --queue orders-dlq < /dev/null")
    assert parameters(shell)["Architecture"] == release.ARCHITECTURE
