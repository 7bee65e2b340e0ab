import itertools
import json
import re

from harness.stand_ins import JiraCloud

KINDS = ["Kind" + "".join(it) for it in itertools.product("ghklmnpr", repeat=3)]


def storm(office, kinds, queue=None):
    """One letter of each kind, and more of the last three."""
    bodies = [{"type": kind} for kind in KINDS[:kinds] + KINDS[kinds - 3 : kinds] * 4]
    office.send(bodies, queue=queue)


def test_500_kinds_make_ten_tickets_one_list_and_one_summary(office, slack):
    tracker = office.cleanup.enter_context(JiraCloud())
    office.connect(tracker)
    storm(office, 500)
    office.sweep()
    for _ in range(2):
        office.run("alarm-to-chat")
        office.run("open-ticket")
    assert (len(office.incidents()), office.counted(), len(tracker.issues)) == (100, 512, 11)
    assert "holds the rest" in tracker.issues[0].title
    assert "Waiting for a ticket: 90 incidents" in tracker.issues[-1].text
    (summary,) = slack.texts()
    assert all(text in summary for text in ["100 incidents", tracker.issues[-1].url])

    office.sqs.purge_queue(QueueUrl=office.dlq)
    office.sweep()
    office.run("open-ticket")
    office.run("alarm-to-chat")
    assert (len(tracker.issues), len(slack.messages)) == (11, 2)
    assert "Waiting" not in tracker.issues[-1].text


def test_the_stack_opens_thirty_an_hour_largest_first_and_lists_the_rest_once(office, github):
    names = [f"{office.name}-{number}" for number in range(4)]
    for name in names:
        storm(office, 12, office.create_queue(name))
    office.run("archive-to-s3", DLO_QUEUES=",".join(names))
    office.run("open-ticket", DLO_QUEUES="")
    (listing,) = [issue for issue in github.issues if "Waiting" in issue.text]
    assert (len(github.issues), "18 incidents" in listing.text) == (31, True)
    assert {issue.title.split()[1] for issue in github.issues[:3]} == set(KINDS[9:12])


def test_one_digest_a_week_covers_every_queue(office, slack):
    other = office.create_queue(f"{office.name}-b")
    office.send_orders(2)
    office.send_orders(3, queue=other)
    queues = {"DLO_QUEUES": f"{office.name},{office.name}-b", "DLO_TRACKER": ""}
    office.run("archive-to-s3", **queues)
    for key in office.aws.keys(office.bucket, "ledgers/"):
        if key.endswith("counts.json"):
            counts = json.loads(office.aws.read(office.bucket, key))
            for incident in counts["body"]["incidents"].values():
                incident["opened_at"] = "2020-01-01T00:00:00Z"
            office.aws.client("s3").put_object(
                Bucket=office.bucket, Key=key, Body=json.dumps(counts)
            )
    for _ in range(2):
        office.run("alarm-to-chat", **queues)
    digests = [it["text"] for it in slack.messages if "digest" in it["text"]]
    assert digests == ["Weekly digest: 5 letters open in 2 incidents"]


def test_a_large_new_cause_in_a_storm_gets_its_own_incident_and_ticket(
    make_fast_office, github, slack
):
    office = make_fast_office(mode="drain")
    office.flood([{"type": kind} for kind in KINDS])
    office.sweep()
    office.tell()
    told = len(slack.messages)
    office.flood([{"type": "OrderPlaced", "error": "KeyExpired: rotate it"}] * 200)
    office.sweep()
    office.tell()

    (incident,) = (it for it in office.dlo_json("incidents") if "KeyExpired" in it["title"])
    (issue,) = (it for it in github.issues if "KeyExpired" in it.title)
    assert (incident["open"], len(office.letters("--incident", incident["id"]))) == (200, 200)
    assert "200 letters" in issue.text
    assert any("KeyExpired" in text for text in slack.texts()[told:])
    assert office.counted() == len(KINDS) + 200


def test_letters_that_claim_to_be_drills_are_one_ordinary_incident(make_fast_office, github):
    office = make_fast_office()
    office.flood([{"type": "dlo.drill", "drill": kind, "id": kind} for kind in KINDS[:300]])
    office.sweep()
    office.tell()
    (issue,) = github.issues
    assert "300 letters" in issue.text and "nothing is broken" not in issue.title


def test_a_closed_list_is_replaced_when_the_storm_goes_on(make_fast_office, github):
    office = make_fast_office(mode="drain")
    for kinds, state in [(KINDS[:12], "done"), (KINDS[12:14], "declined"), (KINDS[14:15], "open")]:
        office.flood([{"type": kind} for kind in kinds])
        office.sweep()
        office.run("open-ticket")
        github.issues[-1].set_state(state)
    waiting = [re.search(r"Waiting for a ticket: (\d+)", it.text)[1] for it in github.issues[10:]]
    assert waiting == ["2", "4", "5"]
