"""The template held against the code, the record and the promises."""

import gzip
import json
import re
import subprocess
import sys
from fnmatch import fnmatchcase

import duckdb
import pytest

from harness.paths import ROOT
from harness.stack import template

TEMPLATE = template()
RESOURCES = TEMPLATE["Resources"]
FUNCTIONS = {"Archive": "archive-to-s3", "Ticket": "open-ticket", "Chat": "alarm-to-chat"}
# For local runs and tests, where there is no stack.
NOT_IN_THE_TEMPLATE = {
    "DLO_TRACKER_TOKEN",
    "DLO_CHAT_TOKEN",
    "DLO_CHAT_WEBHOOK_URL",
    "DLO_CHAT_API_URL",
    "DLO_PAGER_KEY",
    "DLO_LOG_GROUP",
}
# Read while any function starts, or publishes a metric.
READ_BY_ALL = {"DLO_SETTINGS", "DLO_STACK", "DLO_MONITORING"}
# `dlo` reads it from each function's configuration, before it migrates a ledger.
READ_BY_DLO = {"LEDGER_VERSION"}
# With no list of queues, these two look at every ledger in the bucket.
LEFT_UNSET = {function: {"DLO_QUEUES", "DLO_WATCH_TAGGED"} for function in ["Ticket", "Chat"]}
TAKE_NO_RESOURCE = ("sqs:ListQueues", "lambda:ListEventSourceMappings")
FOLDERS = ("index", "catalog", "titles", "evidence")
# A key of each kind of object.
OBJECTS = {
    "letters": "letters/queue=q/date=2026-03-01/1.jsonl.gz",
    "actions": "actions/queue=q/0000000001.json",
    "runner": "actions/queue=q/job-1/runner.json",
    "edits": "actions/queue=q/job-1/edits.jsonl.gz",
    "damaged": "ledgers/queue=q/counts.json.damaged-1",
    **{it: f"ledgers/queue=q/{it}.json" for it in ["counts", "tickets", "chat", "alerts"]},
    **{it: f"ledgers/queue=q/{it}/000000000001-1.json.gz" for it in [*FOLDERS, "seen"]},
    **{
        it: f"ledgers/stack/{it}.json"
        for it in ["budget", "list", "digest", "storms", "posts", "format"]
    },
}
OF_NOTIFIERS = {"chat", "alerts", "digest", "storms", "posts"}
IN_LEDGERS = {kind for kind, key in OBJECTS.items() if key.startswith("ledgers/")}


def sources(*patterns):
    files = (path for pattern in patterns for path in ROOT.glob(pattern))
    return [path.read_text().split("#[cfg(test)]")[0] for path in files]


def names_in(code):
    return set(re.findall(r'"(DLO_[A-Z_]+)"', code))


def named_in(*patterns):
    return names_in("".join(sources(*patterns)))


def shared_readers():
    """The code of each shared function that reads settings, under the text that calls it."""
    readers = {}
    for source in sources("shared/*/src/**/*.rs"):
        for owner, block in re.findall(r"^impl(?:<.*?>)? (\w+)(.*?)^}", source, re.M | re.S):
            for name, code in re.findall(r"fn (\w+)(.*?)^    }", block, re.M | re.S):
                if owner == "Settings":
                    readers[f"settings.{name}("] = code.replace("self", "settings")
                elif "&mut Settings" in code:
                    readers[f"{owner}::{name}("] = code.replace("Self::", f"{owner}::")
    return readers


def read_by(code, readers):
    """The variables that `code` names, and those of the readers that it calls, however deep."""
    joined = re.sub(r"\s+\.", ".", code)
    called = [call for call in readers if call in joined]
    others = {call: reader for call, reader in readers.items() if call not in called}
    return names_in(code).union(*(read_by(readers[call], others) for call in called))


def variables(function):
    sections = [TEMPLATE["Globals"]["Function"], RESOURCES[f"{function}Function"]["Properties"]]
    return {name for section in sections for name in section["Environment"]["Variables"]}


def statements(role):
    """Each with the condition that it stands under."""
    properties = RESOURCES[role]["Properties"]
    (policy,) = properties.get("Policies", [properties])
    listed = policy["PolicyDocument"]["Statement"]
    return [it["Fn::If"][1] if "Fn::If" in it else it for it in listed]


def allowed(holder, action):
    """The kinds of object on which a role or a policy allows `action`."""
    granting = [it for it in statements(holder) if f'"{action}"' in json.dumps(it["Action"])]
    patterns = re.findall(r'\$\{B\}/([^"]*)"', json.dumps(granting))
    return {kind for kind, key in OBJECTS.items() if any(fnmatchcase(key, it) for it in patterns)}


@pytest.mark.parametrize("function", FUNCTIONS)
def test_each_function_is_given_what_it_reads_and_nothing_else(function):
    own = "".join(sources(f"functions/{FUNCTIONS[function]}/src/**/*.rs"))
    read = read_by(own, shared_readers()) | READ_BY_ALL
    bundled = named_in("shared/*/src/**/bundle.rs") - READ_BY_ALL
    left_out = bundled | NOT_IN_THE_TEMPLATE | LEFT_UNSET.get(function, set())
    assert variables(function) == (read - left_out) | READ_BY_DLO


def test_every_variable_that_shared_code_reads_is_given_to_some_function():
    bundled = named_in("shared/*/src/**/bundle.rs")
    given = set().union(*map(variables, FUNCTIONS))
    assert named_in("shared/*/src/**/*.rs") - bundled - NOT_IN_THE_TEMPLATE <= given


def test_every_parameter_and_variable_is_documented():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    names = {*TEMPLATE["Parameters"], *named_in("functions/**/*.rs", "shared/*/src/**/*.rs")}
    assert {
        name for name in names if not re.search(rf"`(DLO_)?{name.removeprefix('DLO_')}`", docs)
    } == set()


@pytest.mark.parametrize("function", FUNCTIONS)
def test_no_function_can_redrive_delete_a_segment_or_drain_unasked(function):
    for statement in statements(f"{function}Role"):
        actions, resources = json.dumps(statement["Action"]), json.dumps(statement["Resource"])
        assert "*" not in actions
        assert resources != '"*"' or statement["Action"] in TAKE_NO_RESOURCE
        is_own_queue = not re.search(r"Source|DeadLetter|WatchQueues|:sqs:", resources)
        assert is_own_queue or not re.search('SendMessage|MoveTask"', actions)
        assert is_own_queue or "DeleteMessage" not in actions.replace(
            '["MayDrain", "sqs:DeleteMessage"', ""
        )
    assert allowed(f"{function}Role", "s3:DeleteObject") <= {*FOLDERS, "seen"}


@pytest.mark.parametrize(
    ("holder", "reads", "writes", "deletes"),
    [
        ("ArchiveRole", OBJECTS, {"letters", "counts", "format", *FOLDERS}, {*FOLDERS, "seen"}),
        ("TicketRole", IN_LEDGERS, {"tickets", "budget", "list"}, set()),
        ("ChatRole", IN_LEDGERS, OF_NOTIFIERS, set()),
        ("ReadPolicy", OBJECTS, set(), set()),
        (
            "RedrivePolicy",
            set(),
            {"letters", "actions", "runner", "edits", "counts", "damaged", *FOLDERS},
            {*FOLDERS, "seen"},
        ),
        (
            "ErasePolicy",
            set(),
            set(OBJECTS) - OF_NOTIFIERS - {"seen", "budget", "format"},
            set(OBJECTS) - OF_NOTIFIERS - {"budget", "format"},
        ),
    ],
)
def test_each_kind_of_object_is_written_only_by_those_whose_job_it_is(
    holder, reads, writes, deletes
):
    granted = [allowed(holder, f"s3:{verb}Object") for verb in ["Get", "Put", "Delete"]]
    assert granted == [set(reads), writes, deletes]


def test_the_kinds_of_object_that_are_checked_here_are_those_of_the_code():
    (keys,) = sources("shared/model/src/ledger/keys.rs")
    (variants,) = re.findall(r"enum Folder {(.*?)^}", keys, re.M | re.S)
    folders = {name.lower() for name in re.findall(r"^    (\w+),$", variants, re.M)}
    stored = "".join(sources("shared/model/src/ledger/**/*.rs"))
    documents = set(re.findall(r'const NAME: &\'static str = "(\w+)"', stored))
    assert folders | documents == IN_LEDGERS - {"damaged"} | {"runner"}


@pytest.mark.parametrize("function", FUNCTIONS)
def test_only_the_archiver_reads_logs_or_asks_lambda_and_only_when_given_log_groups(function):
    (policy,) = RESOURCES[f"{function}Role"]["Properties"]["Policies"]
    granted = set()
    for statement in policy["PolicyDocument"]["Statement"]:
        condition = statement.get("Fn::If", [None])[0]
        reads = re.findall(r'"(lambda:\w+|logs:(?!Create|Put)\w+)"', json.dumps(statement))
        granted |= {(action, condition) for action in reads}
    needed = [
        "logs:FilterLogEvents",
        "lambda:ListEventSourceMappings",
        "lambda:GetFunctionConfiguration",
    ]
    assert granted == {(it, "HasLogGroups") for it in needed if function == "Archive"}
    assert TEMPLATE["Parameters"]["LogGroups"]["Default"] == ""


@pytest.mark.parametrize(
    "action",
    # The list of functions has their variables, which could hold secrets.
    ["lambda:InvokeFunction", "sns:Publish", "events:PutEvents", "lambda:ListFunctions"],
)
def test_only_a_person_may_reach_other_destinations_and_only_after_opting_in(action):
    granted = set()
    for name, resource in RESOURCES.items():
        if resource["Type"] in ("AWS::IAM::Role", "AWS::IAM::ManagedPolicy"):
            properties = resource["Properties"]
            for policy in properties.get("Policies", [properties]):
                listed = policy["PolicyDocument"]["Statement"]
                granting = (it for it in listed if f'"{action}"' in json.dumps(it))
                # An alias of ours by that name only checks settings, and the archiver only sweeps.
                granting = (it for it in granting if not re.search(r'Check"}}', json.dumps(it)))
                granting = (it for it in granting if "ArchiveFunction" not in json.dumps(it))
                granted |= {(name, it.get("Fn::If", [None])[0]) for it in granting}
    assert granted == {("RedrivePolicy", "HasRedriveTargets")}
    assert TEMPLATE["Parameters"]["RedriveTargets"]["Default"] == ""
    users = [name for name, it in RESOURCES.items() if '"RedriveTargets"' in json.dumps(it)]
    assert users == ["RedrivePolicy"]


def test_the_operator_may_make_every_call_that_finds_or_reaches_a_destination():
    code = "".join(sources("shared/redrive/src/destination/*.rs"))
    called = set(re.findall(r'"((?:lambda|sns|events):[A-Z]\w+)"', code))
    policies = json.dumps([RESOURCES["ReadPolicy"], RESOURCES["RedrivePolicy"]])
    assert called and {action for action in called if f'"{action}"' not in policies} == set()


def test_every_old_version_expires_and_no_current_object_of_a_ledger_does():
    rules = RESOURCES["Archive"]["Properties"]["LifecycleConfiguration"]["Rules"]
    for kind, key in OBJECTS.items():
        (rule,) = (it for it in rules if key.startswith(it["Prefix"]))
        assert rule["Status"] == "Enabled" and "NoncurrentVersionExpiration" in rule
        assert ("ExpirationInDays" in rule) == (kind not in IN_LEDGERS), kind


def test_every_queue_topic_and_bucket_refuses_plain_http():
    guarded = {"AWS::SQS::Queue", "AWS::SNS::Topic", "AWS::S3::Bucket"}
    for name in (name for name, it in RESOURCES.items() if it["Type"] in guarded):
        first = RESOURCES[f"{name}Policy"]["Properties"]["PolicyDocument"]["Statement"][0]
        assert (first["Effect"], first["Condition"]) == (
            "Deny",
            {"Bool": {"aws:SecureTransport": "false"}},
        )
    assert not re.search("arn:aws:|ReservedConcurrent", json.dumps(RESOURCES))


def test_alarms_and_the_dashboard_use_metrics_that_are_published():
    (source,) = sources("shared/*/src/**/metrics.rs")
    published = set(re.findall(r"^    (\w+),$", source, re.M))
    ours = [
        it["Properties"]
        for it in RESOURCES.values()
        if it["Properties"].get("Namespace") == "DeadLetterOffice"
    ]
    widgets = json.loads(RESOURCES["Dashboard"]["Properties"]["DashboardBody"]["Fn::Sub"])[
        "widgets"
    ]
    drawn = {
        metric[1]
        for it in widgets
        for metric in it["properties"].get("metrics", [])
        if len(metric) > 1
    }
    assert {it["MetricName"] for it in ours} | drawn | {"OpenLetters"} == published
    assert "{DeadLetterOffice,Stack,Queue}" in json.dumps(widgets), "which draws OpenLetters"


def columns_of(table):
    columns = RESOURCES[table]["Properties"]["TableInput"]["StorageDescriptor"]["Columns"]
    return {it["Name"]: it["Type"] for it in columns}


def download(office, folder):
    for key, content in office.objects().items():
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        (folder / key).write_bytes(content)


def run_saved_queries(office, folder, text, message_id=""):
    """DuckDB stands in for Athena, and reads each table from where the template says it is."""
    download(office, folder)
    database = duckdb.connect()
    for table, partitions in [("LettersTable", "date::varchar AS day"), ("IndexTable", "1 AS _")]:
        definition = RESOURCES[table]["Properties"]["TableInput"]
        location = definition["Parameters"]["storage.location.template"]["Fn::Sub"][0]
        files = re.sub(r"\$\{!\w+\}", "*", location).replace("s3://${B}", str(folder))
        types = {name: it for name, it in columns_of(table).items() if "<" not in it}
        database.sql(
            f'CREATE VIEW {definition["Name"]} AS SELECT *, filename AS "$path", {partitions} '
            f"FROM read_json('{files}*', columns = {types}, hive_partitioning = true)"
        )
    saved = {name: it for name, it in RESOURCES.items() if it["Type"].endswith("NamedQuery")}
    queries = {name: it["Properties"]["QueryString"]["Fn::Sub"][0] for name, it in saved.items()}
    return {
        name: database.sql(
            it.replace("${Queue}", office.name)
            .replace("ord-1003", text)
            .replace("the-message-id", message_id)
        ).fetchall()
        for name, it in queries.items()
    }


def test_the_table_and_the_documented_query_fit_real_segments(office, tmp_path, monkeypatch):
    attributes = {
        "a": {"DataType": "String", "StringValue": "x"},
        "b": {"DataType": "Binary", "BinaryValue": b"x"},
    }
    office.send_orders(3, MessageAttributes=attributes)
    office.drop_orders(1, kind="Refund")
    types = columns_of("LettersTable")
    record = office.archived()[0]
    assert list(types) == list(record)
    assert set(re.findall(r"(\w+):", types["message_attributes"])) == set().union(
        *record["message_attributes"]
    )

    download(office, tmp_path)
    monkeypatch.chdir(tmp_path)
    (query,) = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/deploy.md").read_text(), re.S)
    assert [row[-2:] for row in duckdb.sql(query).fetchall()] == [("OrderPlaced", 3), ("Refund", 1)]

    incidents, hours, found, _ = run_saved_queries(office, tmp_path, "Refund").values()
    assert (len(incidents), sum(row[1] for row in hours), len(found)) == (2, 4, 1)


def test_the_table_of_the_index_has_every_field_of_an_entry():
    (index,) = sources("shared/model/src/ledger/stored/index.rs")
    (fields,) = re.findall(r"struct IndexEntry {(.*?)^}", index, re.M | re.S)
    assert list(columns_of("IndexTable")) == re.findall(r"^    pub (\w+):", fields, re.M)


def test_the_saved_queries_follow_moves_and_statuses_past_pages_that_are_out_of_date(
    office, tmp_path
):
    office.dead_letter(5)
    office.dead_letter(2, kind="Refund")
    # After two sweeps have died, letters are first filed together, and moved by the next sweep.
    for _ in range(2):
        office.kill_holder()
        office.end_lease()
    office.sweep()
    pages = {key: it for key, it in office.objects().items() if "/index/" in key}
    office.sweep()
    office.proxy.deny(lambda step: step == "POST bucket")
    office.redrive("--regex", "OrderPlaced", "--limit", "2")
    office.fail_everything()
    office.dlo("discard", office.name, "--regex", "Refund", "--limit", "1", "--yes")
    office.sweep()
    for key, content in pages.items():
        office.write(key, content)
    rows = sum(
        gzip.decompress(it).count(b"\n") for key, it in office.objects().items() if "/index/" in key
    )
    assert rows > 2 * len(office.letters())

    incidents, hours, found, _ = run_saved_queries(office, tmp_path, "type").values()
    ids = {it["kind"]: it["id"] for it in office.dlo_json("incidents")}
    assert [(row[0], *row[-2:]) for row in incidents] == [
        (ids["OrderPlaced"], 5, 5),
        (ids["Refund"], 2, 1),
    ]
    assert [sum(row[column] for row in hours) for column in (1, 2)] == [7, 6]
    assert sorted((row[0], *row[-2:]) for row in found) == sorted(
        (it["message_id"], it["incident_id"], it["status"]) for it in office.letters()
    )


def test_the_saved_query_gives_each_letters_status_as_dlo_does(office, tmp_path):
    returned, discarded, erased, untouched = office.dead_letter(4)
    office.sweep()
    stale = {key: it for key, it in office.objects().items() if "/index/" in key}
    office.redrive("--message-id", returned)
    office.fail_everything()
    office.dlo("discard", office.name, "--message-id", discarded, "--yes")
    office.dlo("erase", "--message-id", erased, "--yes")
    for key, content in stale.items():
        office.write(key, content)

    def statuses(message_id):
        rows = run_saved_queries(office, tmp_path, "", message_id)["StatusQuery"]
        listed = office.letters("--message-id", ",".join(row[0] for row in rows))
        assert {row[:2] for row in rows} == {(it["message_id"], it["status"]) for it in listed}
        return [row[1] for row in rows]

    assert [statuses(it) for it in [returned, discarded, erased, untouched]] == [
        ["returned", "open"],
        ["discarded"],
        ["erased"],
        ["open"],
    ]


def test_only_the_erase_policy_reaches_versions_and_it_sends_no_letter():
    holders = {
        name for name, it in RESOURCES.items() if re.search(r'"s3:\w+Version', json.dumps(it))
    }
    assert holders == {"ErasePolicy"}
    (source,) = sources("shared/store/src/versions.rs")
    called = set(re.findall(r'"(s3:\w+)"', source))
    assert called and all(f'"{it}"' in json.dumps(RESOURCES["ErasePolicy"]) for it in called)
    has_text = {"letters", "actions", "edits", "counts", "damaged", "tickets", "list", "titles"}
    assert allowed("ErasePolicy", "s3:DeleteObjectVersion") >= has_text | {"evidence"}
    sends = [it for it in statements("ErasePolicy") if "Send" in json.dumps(it["Action"])]
    assert [it["Resource"]["Fn::GetAtt"][0] for it in sends] == ["TicketQueue", "ChatQueue"]


def test_a_new_stack_is_quiet_sweeps_at_once_and_fits_a_new_account():
    alarms = (it["Properties"] for it in RESOURCES.values() if it["Type"].endswith("::Alarm"))
    (silence,) = (it for it in alarms if it["TreatMissingData"] == "breaching")
    warm_up = silence["WarmUpConfiguration"]["WarmUpPeriodDurationInMinutes"]
    assert warm_up * 60 > silence["Period"] * silence["EvaluationPeriods"]
    assert RESOURCES["SweepMapping"]["Properties"]["ScalingConfig"]["MaximumConcurrency"] <= 5
    # A first deploy that fails must leave nothing, or the second could not use its names.
    assert {it.get("DeletionPolicy") for it in RESOURCES.values()} == {None, "RetainExceptOnCreate"}
    assert all("Description" in it for it in TEMPLATE["Parameters"].values())


@pytest.mark.parametrize("holder", ["ArchiveRole", "TicketRole", "ChatRole", "ErasePolicy"])
def test_whoever_writes_to_an_existing_bucket_may_use_its_key(holder):
    (grant,) = (it for it in statements(holder) if "OtherKmsKeys" in json.dumps(it))
    unless_ours = {"Fn::If": ["OwnsBucket", {"Ref": "AWS::NoValue"}, "kms:GenerateDataKey"]}
    assert grant["Action"][1] in ("kms:GenerateDataKey", unless_ours)


def test_the_glibc_check_can_fail(tmp_path):
    def status(version):
        (tmp_path / "bootstrap").write_bytes(b"\0GLIBC_2.2.5\0GLIBC_" + version)
        return subprocess.run(
            [sys.executable, ROOT / "tools/check_glibc.py", tmp_path / "bootstrap"]
        ).returncode

    assert (status(b"2.34"), status(b"2.36")) == (0, 1)
