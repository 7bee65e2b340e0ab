"""What a plan says of the letters themselves: their edits, and their payloads in S3."""

import json

import pytest

POINTER = "software.amazon.payloadoffloading.PayloadS3Pointer"


@pytest.fixture
def office(make_fast_office):
    return make_fast_office()


@pytest.fixture
def edit(office, tmp_path):
    """Dead-letters the first body of each pair, and writes a file that has the second."""

    def write(*pairs, **fields):
        ids = office.send([before for before, _ in pairs], queue=office.source)
        office.fail_everything()
        office.sweep()
        letters = {letter["message_id"]: letter for letter in office.letters()}
        lines = [
            json.dumps(letters[id_] | fields | {"body": after})
            for id_, (_, after) in zip(ids, pairs, strict=True)
        ]
        path = tmp_path / "fix.jsonl"
        path.write_text("\n".join(lines))
        return ids, ["--file", str(path)]

    return write


def plan_of(office, *flags, **options):
    done = office.dlo("redrive", office.name, "--dry-run", "--json", *flags, **options)
    return json.loads(done.stdout)["plan"], done.stderr


def changes(letter):
    return [(it["path"], it["before"], it["after"]) for it in letter["changes"]]


def in_sns(message):
    return json.dumps({"Type": "Notification", "TopicArn": "orders", "Message": message})


def test_the_plan_shows_each_change_by_its_path(office, edit):
    ids, file = edit(
        ('{"items": [{"n": 0}], "old": true}', '{"items":[{"n":1},2],"a b":null}'),
        ('{"id": 12345678901234567890123}', '{"id": 12345678901234568000000}'),
        (in_sns('{"total": "7"}'), in_sns('{"total": 7}')),
        ("plain text", "plain\ntext"),
        ('{"a": "é", "b": 2}', '{"b":2,"a":"\\u00e9"}'),
        ('{"same": 1}', '{"same": 1}'),
    )
    plan, text = plan_of(office, *file)
    found = {it["message_id"]: changes(it) for it in plan["edits"].pop("letters")}
    assert plan["edits"] == {"changed": 5, "unchanged": 1, "broken_json": 0, "not_compared": 0}
    assert [found.get(id_) for id_ in ids] == [
        [
            ('$["a b"]', None, "null"),
            ("$.items[0].n", "0", "1"),
            ("$.items[1]", None, "2"),
            ("$.old", "true", None),
        ],
        [("$.id", "12345678901234567890123", "12345678901234568000000")],
        [("$.Message.total", '"7"', "7")],
        [("body", '"plain text"', '"plain\\ntext"')],
        [],
        None,
    ]
    for line in ["5 letters changed, 1 unchanged", "$.items[0].n: 0 → 1", "only the layout"]:
        assert line in text
    assert "Warning" not in text


def test_attributes_and_a_changed_source_are_changes_too(office, edit):
    other = office.aws.attributes(office.create_queue("other"))["QueueArn"]
    attribute = {"name": "retry", "data_type": "String", "string_value": "yes"}
    _, file = edit(("{}", "{}"), message_attributes=[attribute], source_queue_arn=other)
    (letter,) = plan_of(office, *file)[0]["edits"]["letters"]
    assert [(path, after) for path, _, after in changes(letter)] == [
        ("message_attributes.retry", '"yes"'),
        ("source_queue_arn", f'"{other}"'),
    ]


def test_broken_json_is_warned_of_and_listed_however_many_others_changed(office, edit):
    def wide(value):
        return json.dumps({f"k{n}": "x" * 1_000 + value for n in range(15)})

    ids, file = edit(
        *[(wide("a"), wide("b"))] * 25,
        ('{"n": 1}', '{"n": 1,}'),
        (in_sns('{"n": 1}'), in_sns('{"n": 1')),
        ("{never json", "{still not"),
    )
    plan, text = plan_of(office, *file)
    edits = plan["edits"]
    assert (edits["changed"], edits["broken_json"], len(edits["letters"])) == (28, 2, 20)
    broken = {it["message_id"]: it["broken_json"]["path"] for it in edits["letters"][:2]}
    assert broken == {ids[25]: "body", ids[26]: "$.Message"}
    assert max((len(it["changes"]), it["more_changes"]) for it in edits["letters"]) == (10, 5)
    assert "Warning: the JSON of 2 letters was valid" in text
    assert "and 8 more" in text
    assert max(map(len, text.splitlines())) < 200


def test_the_text_of_a_change_is_masked_and_cannot_drive_the_terminal(office, edit):
    before = {"password": "hunter2", "note": "for ana@example.com", "sku": "A"}
    after = {"password": "hunter3", "note": "\x1b[2J\nSent 0", "sku": "B", "\x1b[1m": 1}
    _, file = edit((json.dumps(before), json.dumps(after)))
    plan, text = plan_of(office, *file)
    assert ("$.password", '"hunter2"', '"hunter3"') in changes(plan["edits"]["letters"][0])
    assert '$.sku: "A" → "B"' in text
    assert [it for it in ["hunter", "ana@", "\x1b", "\nSent"] if it in text] == []
    assert '"B"' not in plan_of(office, *file, env={"DLO_PAYLOAD": "none"})[1]


def test_a_body_that_is_nested_without_end_is_compared_whole_below_the_limit(office, edit):
    _, file = edit(tuple("[" * 100_000 + n + "]" * 100_000 for n in "12"))
    (letter,) = plan_of(office, *file)[0]["edits"]["letters"]
    assert [path for path, _, _ in changes(letter)] == ["$" + "[0]" * 16]


def test_letters_shows_what_was_sent_beside_the_original(office, edit):
    ids, file = edit(('{"n": 1}', '{"n": 2}'), ('{"n": 3}', '{"n": 3}'))
    assert all("sent_edited" not in letter for letter in office.letters())
    job = office.redrive(*file)["job"]
    assert sorted(office.consumed_numbers()) == [2, 3]

    letters = {letter["message_id"]: letter for letter in office.letters()}
    edited, same = (letters[id_] for id_ in ids)
    sent = edited["sent_edited"]
    assert (edited["body"], sent["body"], sent["job"]) == ('{"n": 1}', '{"n": 2}', job)
    assert "sent_edited" not in same

    (key,) = (key for key in office.keys("actions/") if "edits" in key)
    office.write(key, b"not gzip")
    damaged = office.dlo("letters", status=3)
    assert (len(damaged.stdout.splitlines()), key in damaged.stderr) == (2, True)


def pointer(key, bucket="payloads"):
    return [POINTER, {"s3BucketName": bucket, "s3Key": key}]


def record_calls_to_payloads(office):
    methods = []

    def intercept(_step, request, forward):
        if request.path.startswith("/payloads"):
            methods.append(request.method)
        return forward()

    office.proxy.intercept = intercept
    return methods


def test_the_plan_warns_of_a_payload_that_is_gone_and_reads_none(office):
    s3 = office.aws.client("s3")
    s3.create_bucket(Bucket="payloads")
    s3.put_object(Bucket="payloads", Key="there", Body=b"large")
    wrapped = json.loads(in_sns(json.dumps(pointer("gone"))))
    ids = office.flood([pointer("gone"), wrapped, pointer("there"), pointer("k", "not/a/bucket")])
    methods = record_calls_to_payloads(office)

    plan, text = plan_of(office)
    found = plan["s3_pointers"]
    assert (found["letters"], found["gone"], methods) == (4, 2, ["HEAD"] * 2)
    assert sorted(found["gone_message_ids"]) == sorted(ids[:2])
    assert "the payload of 2 letters is gone" in text
    assert "payload of 1 letter: the pointer does not name an ordinary bucket" in text

    office.create_queue("scratch")
    assert "turn its cleanup off" in plan_of(office, "--copy", "--to", "scratch")[1]


def test_the_plan_says_which_payloads_it_could_not_check(office):
    office.flood([pointer(f"key-{n}") for n in range(130)])
    office.proxy.deny(lambda step: step.startswith("HEAD"))
    plan, text = plan_of(office)
    assert (plan["s3_pointers"]["gone"], office.proxy.steps.count("HEAD bucket")) == (0, 100)
    assert "payload of 30 letters: a plan looks for 100 objects at most" in text
    assert "payload of 100 letters: that takes s3:GetObject" in text
