"""Finding the stack, reading several accounts and Regions, and the credentials for them."""

import base64
import hashlib
import json
import re
import subprocess
import time

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from harness import ui
from harness.paths import binary
from harness.proxy import Proxy
from harness.serving import Response

ACCOUNTS = {"prod": "111122223333", "reader": "111122223333", "test": "444455556666"}


class Person:
    def __init__(self, aws):
        self.aws = aws
        self.environment = {name: it for name, it in aws.environment.items() if "KEY" not in name}
        (aws.home / ".aws").mkdir()
        for name, key in ACCOUNTS.items():
            self.add_profile(name, aws_access_key_id=key, aws_secret_access_key="test")

    def add_profile(self, name, **settings):
        lines = [f"[profile {name}]", *(f"{key} = {value}" for key, value in settings.items())]
        with (self.aws.home / ".aws/config").open("a") as config:
            config.write("\n".join(lines) + "\n")

    def dlo(self, command, status=0, **variables):
        done = subprocess.run(
            [binary("dlo"), *command.split()],
            env=self.environment | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def client(self, service, profile, region="us-east-1"):
        return self.aws.client_in(region, service, key=ACCOUNTS[profile])

    def install(self, profile, name="shop", region="us-east-1", letters=1, **parameters):
        """As much of a stack as `dlo` looks at, with a swept queue."""
        s3, sqs, stacks = (
            self.client(it, profile, region) for it in ["s3", "sqs", "cloudformation"]
        )
        bucket, dlq = f"{profile}-{name}-{region}", f"{name}-dlq"
        where = {"CreateBucketConfiguration": {"LocationConstraint": region}}
        s3.create_bucket(Bucket=bucket, **({} if region == "us-east-1" else where))
        queue = sqs.create_queue(QueueName=dlq)["QueueUrl"]
        for _ in range(letters):
            sqs.send_message(QueueUrl=queue, MessageBody='{"order": "ord-4711"}')
        parameters["WatchQueues"] = f"arn:aws:sqs:{region}:{ACCOUNTS[profile]}:{dlq}"
        template = {
            "Description": "Dead Letter Office: as little as will do.",
            "Parameters": {
                key: {"Type": "String", "Default": it} for key, it in parameters.items()
            },
            "Resources": {"Logs": {"Type": "AWS::Logs::LogGroup"}},
            "Outputs": {"BucketName": {"Value": bucket}, "ArchiveFunctionName": {"Value": "none"}},
        }
        stacks.create_stack(StackName=name, TemplateBody=json.dumps(template))
        stacks.get_waiter("stack_create_complete").wait(StackName=name, WaiterConfig={"Delay": 1})
        self.dlo(f"sweep {dlq} --stack {name} --profile {profile} --region {region}")
        return sqs


@pytest.fixture
def person(own_aws):
    return Person(own_aws)


def test_the_only_stack_is_found_and_of_two_one_must_be_chosen(person):
    def open_letters(flags="", **variables):
        done = person.dlo(f"incidents --profile prod --json {flags}", **variables)
        return [it["open"] for it in json.loads(done.stdout)]

    assert "`dlo init`" in person.dlo("incidents --profile prod", status=2).stderr
    person.install("prod", letters=2)
    assert open_letters() == [2]

    sqs = person.install("prod", "billing", letters=3)
    for flags in ["", "--stack shpo"]:
        refused = person.dlo(f"incidents --profile prod {flags}", status=2)
        assert "--stack billing or --stack shop" in refused.stderr
    assert open_letters("--stack billing", DLO_BUCKET="prod-shop-us-east-1") == [3]
    assert open_letters(DLO_BUCKET="prod-shop-us-east-1") == [2]

    stray = sqs.create_queue(QueueName="stray-dlq")["QueueUrl"]
    refused = person.dlo("drill stray-dlq --stack shop --profile prod", status=1)
    assert "stack shop does not watch `stray-dlq`" in refused.stderr
    assert "Messages" not in sqs.receive_message(QueueUrl=stray)
    person.client("cloudwatch", "prod").put_metric_alarm(
        AlarmName="old", Namespace="AWS/SQS", MetricName="ApproximateAgeOfOldestMessage",
        Dimensions=[{"Name": "QueueName", "Value": "shop-dlq"}], Statistic="Maximum",
        Period=60, EvaluationPeriods=1, Threshold=60, ComparisonOperator="GreaterThanThreshold",
    )  # fmt: skip
    examined = json.loads(person.dlo("doctor --profile prod --json", status=3).stdout)
    assert {it["queue"]: it["watched_by"] for it in examined["dead_letter_queues"]} == {
        "billing-dlq": ["billing"],
        "shop-dlq": ["shop"],
        "stray-dlq": [],
    }
    assert [(it["queue"], it["code"]) for it in examined["findings"] if "alarm" in it["code"]] == [
        ("stray-dlq", "no_alarm"),
        ("shop-dlq", "age_alarm_is_blind"),
    ]


def test_only_stacks_with_our_description_are_described(person, own_aws):
    """MiniStack lists no descriptions, and AWS does."""
    person.install("prod")
    described = []

    def as_aws_lists(_step, request, forward):
        if b"Action=DescribeStacks" in request.body:
            described.append(request.body.decode().split("StackName=")[1])
        if b"Action=ListStacks" not in request.body:
            return forward()
        stacks = {"shop": "Ours.\nDead Letter Office: archives", "api": "An API."}
        members = "".join(
            f"<member><StackName>{name}</StackName><TemplateDescription>{text}</TemplateDescription></member>"
            for name, text in stacks.items()
        )
        members += "<member><StackName>undescribed</StackName></member>"
        result = f"<ListStacksResult><StackSummaries>{members}</StackSummaries></ListStacksResult>"
        return Response(200, f"<ListStacksResponse>{result}</ListStacksResponse>".encode())

    with Proxy(own_aws.url) as proxy:
        proxy.intercept = as_aws_lists
        person.dlo("incidents --profile prod", AWS_ENDPOINT_URL_CLOUDFORMATION=proxy.url)
    assert described == ["shop"]


def test_several_places_are_one_table_and_one_that_fails_hides_no_other(person):
    person.install("prod", letters=2)
    person.install("prod", region="eu-west-1", letters=5)
    person.install("test", letters=3)
    places = "--profile prod,reader --profile test --region us-east-1,EU-West-1"
    found = {"prod/eu-west-1": 5, "test/us-east-1": 3, "prod/us-east-1": 2}

    def answer(command):
        done = person.dlo(f"{command} {places}", status=3, DLO_BUCKET="prod-shop-us-east-1")
        # The doctor needs no stack.
        assert ("error: test/eu-west-1: this account" in done.stderr) != ("doctor" in command)
        return done.stdout

    rows = [line.split() for line in answer("incidents").splitlines()[1:]]
    assert [(row[0], int(row[2])) for row in rows] == list(found.items())

    report = json.loads(answer("report --json"))
    assert {it["place"]: it["letters"] for it in report["queues"]} == found
    assert (report["total"]["letters"], len(report["gaps"])) == (10, 1)
    assert "test/us-east-1: shop-dlq" in answer("report")

    letters = json.loads(answer("trace ord-4711 --json"))["letters"]
    assert {place: sum(it["place"] == place for it in letters) for place in found} == found
    assert {it["place"] for it in json.loads(answer("doctor --json"))["findings"]} == set(found)

    person.dlo("incidents --profile prod,test")
    assert "error: nobody: " in person.dlo("doctor --profile prod,nobody", status=3).stderr
    assert "none of the 2 places" in person.dlo("report --profile no,body", status=1).stderr
    assert "leave out --bucket" in person.dlo(f"incidents {places} --bucket abc", status=2).stderr
    person.dlo(f"discard shop-dlq --all --yes {places}", status=2)


def test_the_doctor_warns_of_a_region_that_ignores_conditions_on_tags(person):
    for region, codes in [("eu-south-2", ["tag_conditions"]), ("eu-west-1", [])]:
        person.install("prod", region=region, WatchTagged="true")
        done = person.dlo(f"doctor --profile prod --region {region} --json", status=3)
        checkups = json.loads(done.stdout)["services"]
        assert [it["code"] for checkup in checkups for it in checkup["problems"]] == codes
        person.dlo(f"doctor --profile prod --region {region} --ignore low,medium,tag_conditions")


def test_a_session_of_aws_login_is_used(person, own_aws):
    person.install("prod")
    session = "arn:aws:iam::111122223333:user/ana"
    person.add_profile("console", login_session=session, region="us-east-1")
    refused = person.dlo("incidents --profile console", status=1)
    assert refused.stderr.startswith("error: run `aws login --profile console`")

    key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    claims = base64.urlsafe_b64encode(json.dumps({"sub": session}).encode()).decode()
    token = {
        "accessToken": {
            "accessKeyId": ACCOUNTS["prod"],
            "secretAccessKey": "test",
            "sessionToken": "test",
            "accountId": ACCOUNTS["prod"],
            "expiresAt": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 3_600)),
        },
        "tokenType": "aws_sigv4",
        "clientId": "arn:aws:signin:::devtools/same-device",
        "refreshToken": "test",
        "idToken": f"e30.{claims}.e30",
        "dpopKey": key.decode(),
    }
    cache = own_aws.home / ".aws/login/cache"
    cache.mkdir(parents=True)
    (cache / f"{hashlib.sha256(session.encode()).hexdigest()}.json").write_text(json.dumps(token))
    assert len(json.loads(person.dlo("incidents --profile console --json").stdout)) == 1


def test_a_profile_that_needs_a_code_gets_its_remedy_first(person, own_aws):
    person.add_profile(
        "admin",
        source_profile="prod",
        role_arn="arn:aws:iam::111122223333:role/admin",
        mfa_serial="arn:aws:iam::111122223333:mfa/ana",
    )
    with Proxy(own_aws.url) as proxy:
        proxy.deny(lambda _step: True)
        for flag, variables in [("--profile admin", {}), ("", {"AWS_PROFILE": "admin"})]:
            done = person.dlo(f"incidents {flag}", 1, AWS_ENDPOINT_URL=proxy.url, **variables)
            assert done.stderr.startswith("error: dlo cannot ask for an MFA code")
            assert "export-credentials --profile admin" in done.stderr and len(done.stderr) < 400


def test_the_page_shows_every_place_once_and_names_one_that_cannot_be_read(own_aws):
    person = Person(own_aws)
    person.install("prod", letters=3)
    person.install("test", name="lab")
    with ui.start(person.environment, "--profile", "prod,reader,test,gone") as page:
        overview = page.get("/").text
        incidents = re.findall(r'href="(/queues/([^/]*)/[^"]*/incidents/[^"]*)"', overview)
        assert [place for _, place in incidents] == ["prod", "test"]
        assert "gone: run <code>aws login</code>" in overview
        assert "ord-4711" in page.get(incidents[1][0]).text
        assert "4 letters in 2 incidents" in page.get("/report").text
        assert "incomplete" in page.get("/report.csv").headers["Content-Disposition"]
