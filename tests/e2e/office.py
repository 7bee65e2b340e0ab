import contextlib
import gzip
import json
import re
import signal
import subprocess
import threading
import time
import uuid
import zlib
from collections import Counter

from harness import ui
from harness.fake import Fake
from harness.function import Function, InvocationError
from harness.paths import binary
from harness.proxy import Proxy
from harness.released.shift import shift_object, shift_text

TAG_VALUE = re.compile(r"[\w .:/=+@-]{0,256}")
HOSTILE = "<!channel> @everyone @user #1 ![x](https://evil.example/x.png) {code} {noformat} *a* <b>"


class Office:
    """A queue pair and a bucket, with the real binaries reaching them through a proxy."""

    def __init__(
        self, aws, github, slack, cleanup, fifo=False, mode="keep", tags=None, retries=(1, 30)
    ):
        """`retries` is the source's maxReceiveCount and its visibility timeout."""
        self.aws, self.sqs, self.cleanup, self.fifo = aws, aws.client("sqs"), cleanup, fifo
        self.bucket = f"archive-{uuid.uuid4().hex[:8]}"
        aws.client("s3").create_bucket(Bucket=self.bucket)

        stem, suffix = f"orders-{uuid.uuid4().hex[:6]}", ".fifo" if fifo else ""
        self.name, self.source_name = f"{stem}-dlq{suffix}", stem + suffix
        self.dlq = self.create_queue(self.name, tags, MessageRetentionPeriod="1209600")
        self.arn = aws.attributes(self.dlq)["QueueArn"]
        attempts, seconds = retries
        policy = json.dumps({"deadLetterTargetArn": self.arn, "maxReceiveCount": attempts})
        self.source = self.create_queue(
            self.source_name, RedrivePolicy=policy, VisibilityTimeout=str(seconds)
        )

        self.proxy = cleanup.enter_context(Proxy(aws.url))
        self.environment = aws.environment | {
            "AWS_ENDPOINT_URL": self.proxy.url,
            "DLO_BUCKET": self.bucket,
            "DLO_QUEUES": self.name,
            "DLO_MODE": mode,
        }
        self.connect(github)
        self.connect(slack)

    def connect(self, service):
        managed, local = service.secret_variables
        if isinstance(self.aws, Fake):
            # It has no Secrets Manager.
            variable, secret = local, service.secret()
        else:
            variable, secret = managed, self.aws.secret(uuid.uuid4().hex, service.secret())
        self.environment |= service.variables() | {variable: secret}

    def use(self, kind):
        """Starts a stand-in, in place of the one that did its job."""
        service = self.cleanup.enter_context(kind())
        self.connect(service)
        return service

    def tag(self, **tags):
        assert all(TAG_VALUE.fullmatch(it) for it in tags.values()), "SQS would refuse it"
        named = {f"dlo:{name.replace('_', '-')}": value for name, value in tags.items()}
        self.sqs.tag_queue(QueueUrl=self.dlq, Tags=named)

    def rotate(self, variable, value):
        secrets = self.aws.client("secretsmanager")
        secrets.put_secret_value(SecretId=self.environment[variable], SecretString=value)

    def create_queue(self, name, tags=None, **attributes):
        if name.endswith(".fifo"):
            attributes["FifoQueue"] = "true"
        return self.sqs.create_queue(QueueName=name, Attributes=attributes, tags=tags or {})[
            "QueueUrl"
        ]

    def send(self, bodies, queue=None, group="g", **fields):
        """Returns the message ids. Letters go straight to the DLQ unless `queue` says otherwise."""
        ids = []
        for body in bodies:
            if self.fifo:
                fields |= {"MessageGroupId": group, "MessageDeduplicationId": uuid.uuid4().hex}
            text = body if isinstance(body, str) else json.dumps(body)
            sent = self.sqs.send_message(QueueUrl=queue or self.dlq, MessageBody=text, **fields)
            ids.append(sent["MessageId"])
        return ids

    def send_orders(self, count, kind="OrderPlaced", **options):
        return self.send([{"type": kind, "n": n} for n in range(count)], **options)

    def flood(self, bodies):
        """Dead-letters any number of letters in one request, on the fake. Returns their ids."""
        attributes = {
            "SentTimestamp": str(int(time.time() * 1_000)),
            "DeadLetterQueueSourceArn": self.arn.replace(self.name, self.source_name),
        }
        common = {"message_attributes": [], "system_attributes": attributes}
        letters = [
            common | {"message_id": str(uuid.uuid4()), "body": json.dumps(it)} for it in bodies
        ]
        self.aws.restore(self.name, letters)
        return [letter["message_id"] for letter in letters]

    def drop_orders(self, count, **options):
        """Puts letters in the DLQ, and sweeps it."""
        ids = self.send_orders(count, **options)
        self.sweep()
        return ids

    def drop_hostile(self):
        error = f"{HOSTILE} {'very ' * 20}\n/close\n````\n/close\n{HOSTILE}"
        attributes = {"error": {"DataType": "String", "StringValue": error}}
        # Were it the error's own text, the error would show this field's path in its place.
        note = "<!here> @team #2 ![y](https://evil.test/y.png) {panel} _c_ <i>"
        body = {"type": "Job`#7`<u>", "`a` @user": None, "note": note}
        self.send([body], MessageAttributes=attributes)
        self.sweep()

    def fail_everything(self):
        """Consumes the source queue without deleting, until SQS has dead-lettered all of it."""
        while self.aws.depth(self.source) != (0, 0):
            self.sqs.receive_message(
                QueueUrl=self.source, MaxNumberOfMessages=10, VisibilityTimeout=0
            )

    def function(self, name, **variables):
        return self.cleanup.enter_context(Function(name, self.environment | variables))

    def run(self, name, event=None, seconds=60, **variables):
        with Function(name, self.environment | variables) as function:
            return function.invoke(event, seconds)

    def sweep(self, event=None, seconds=60, **variables):
        (report,) = self.run("archive-to-s3", event, seconds, **variables)["queues"]
        return report

    def tell(self):
        """Runs the two functions that follow a sweep."""
        self.run("open-ticket")
        self.run("alarm-to-chat")

    def start_dlo(self, *arguments, **options):
        environment = self.environment | {"DLO_MODE": "", "USER": "ana"} | options.pop("env", {})
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | options
        process = subprocess.Popen([binary("dlo"), *arguments], env=environment, text=True, **pipes)
        self.cleanup.callback(process.kill)
        return process

    def dlo(self, *arguments, status=0, **options):
        process = self.start_dlo(*arguments, **options)
        stdout, stderr = process.communicate(timeout=150)
        assert process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def ui(self, *arguments, **variables):
        environment = self.environment | {"DLO_MODE": "", "USER": "ana"} | variables
        served = self.cleanup.enter_context(
            ui.start(environment, *arguments, stderr=subprocess.PIPE)
        )
        served.queue = f"/queues/default/{self.name}"
        return served

    def dlo_json(self, *arguments, **options):
        return json.loads(self.dlo(*arguments, "--json", **options).stdout)

    def redrive(self, *arguments, **options):
        fast = ["--yes", "--no-canary", "--rate", "1000"]
        return self.dlo_json("redrive", self.name, *fast, *arguments, **options)["outcome"]

    def letters(self, *filters, **options):
        lines = self.dlo("letters", *filters, **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def statuses(self, **options):
        return Counter(letter["status"] for letter in self.letters(**options))

    def kill_holder(self, *command, after="PUT counts"):
        """Kills a `dlo` command, or else a sweep, as its first `after` takes effect."""
        function = None if command else self.function("archive-to-s3")
        started = threading.Event()

        def kill(step, _request, forward):
            response = forward()
            if step == after and started.wait():
                process.kill()
            return response

        self.proxy.intercept = kill
        process = function.process if function else self.start_dlo(*command)
        started.set()
        if function:
            with contextlib.suppress(InvocationError):
                function.invoke()
        assert process.wait(60) == -signal.SIGKILL
        self.proxy.deny(lambda _step: False)

    def dead_letter(self, count, **options):
        """Letters that SQS itself has moved, and so have a source."""
        ids = self.send_orders(count, queue=self.source, **options)
        self.fail_everything()
        return ids

    def consume(self, queue=None):
        """Receives and deletes everything in the source queue."""
        url, messages = queue or self.source, []
        every = {"MessageSystemAttributeNames": ["All"], "MessageAttributeNames": ["All"]}
        while got := self.sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, **every).get(
            "Messages"
        ):
            for message in got:
                self.sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
            messages += got
        return messages

    def consumed_numbers(self):
        return [json.loads(message["Body"])["n"] for message in self.consume()]

    def depth(self):
        return self.aws.depth(self.dlq)

    def archived(self):
        return self.aws.archived(self.bucket)

    def archived_ids(self):
        return sorted(record["message_id"] for record in self.archived())

    def ledger_key(self, document):
        return f"ledgers/queue={self.name}/{document}.json"

    def read(self, key):
        return self.aws.read(self.bucket, key)

    def write(self, key, content):
        self.aws.client("s3").put_object(Bucket=self.bucket, Key=key, Body=content)

    def delete(self, key):
        self.aws.client("s3").delete_objects(Bucket=self.bucket, Delete={"Objects": [{"Key": key}]})

    def keys(self, prefix=""):
        return self.aws.keys(self.bucket, prefix)

    def objects(self):
        return {key: self.read(key) for key in self.keys()}

    def keep_versions(self):
        """As the stack's own bucket does."""
        self.aws.client("s3").put_bucket_versioning(
            Bucket=self.bucket, VersioningConfiguration={"Status": "Enabled"}
        )

    def versions(self):
        """The text of every version of every object, by key and version id."""
        s3, texts = self.aws.client("s3"), {}
        for page in s3.get_paginator("list_object_versions").paginate(Bucket=self.bucket):
            for key, version in ((it["Key"], it["VersionId"]) for it in page.get("Versions", [])):
                stored = s3.get_object(Bucket=self.bucket, Key=key, VersionId=version)[
                    "Body"
                ].read()
                # Unlike `gzip`, this gives what it can of an object that is cut short.
                plain = zlib.decompressobj(31).decompress(stored) if key.endswith(".gz") else stored
                texts[key, version] = plain.decode()
        return texts

    def keys_with(self, text):
        return sorted({key for (key, _), stored in self.versions().items() if text in stored})

    def ledger(self, document):
        return json.loads(self.read(self.ledger_key(document)))["body"]

    def lease(self):
        return json.loads(self.read(self.ledger_key("counts"))).get("lease")

    def edit_lease(self, **terms):
        envelope = json.loads(self.read(self.ledger_key("counts")))
        envelope["lease"] |= terms
        self.write(self.ledger_key("counts"), json.dumps(envelope))

    def end_lease(self):
        """Spares a test the wait for a dead holder's lease."""
        self.edit_lease(seconds=0)
        # S3 gives an object's age in whole seconds, and MiniStack's `Date` lags by up to one.
        time.sleep(2.1)

    def pass_days(self, days):
        """Moves every time in the bucket back. Letters in the queue keep theirs."""
        objects = self.objects()
        for key in objects:
            self.delete(key)
        for key, content in objects.items():
            self.write(shift_text(key, -days), shift_object(key, content, -days))

    def incidents(self):
        """As they are stored. The counts leave out finished ones that the titles have."""
        counts, finished = self.ledger("counts"), {}
        if counts["titles"]:
            titles = self.read(f"ledgers/queue={self.name}/titles/{counts['titles']}")
            finished = json.loads(gzip.decompress(titles))["finished"]
        return finished | counts["incidents"]

    def counted(self):
        return sum(incident["letters"] for incident in self.incidents().values())
