"""Functions, subscriptions and rules in MiniStack, and the letters that their failures leave.

MiniStack keeps their settings, and does not dead-letter as AWS does, so the letters are made here.
"""

import io
import json
import uuid
import zipfile
from urllib.parse import unquote

from harness.serving import Response

# Parsing and printing would change its order, its spacing and both numbers.
EVENT = '{"z": 1.10, "type": "OrderPlaced", "id":123456789012345678901234567890}'
BUS_EVENT = (
    '{"version":"0","id":"e-1","detail-type":"OrderPlaced","source":"shop","resources":[],'
    f'"detail":{EVENT}}}'
)
SNS_FAILURE = {"RequestID": "r-1", "ErrorCode": "AccessDenied", "ErrorMessage": "not allowed"}


def unique(stem):
    return f"{stem}-{uuid.uuid4().hex[:8]}"


def lambda_failure(request_id="r-1"):
    return {"RequestID": request_id, "ErrorCode": "200", "ErrorMessage": "no such customer"}


def invocation_record(function, request_id="r-1", condition="RetriesExhausted"):
    context = {"requestId": request_id, "functionArn": function, "condition": condition}
    response = {"errorType": "KeyError", "errorMessage": "no such customer"}
    rest = json.dumps({"requestContext": context, "responsePayload": response})
    return f'{{"requestPayload":{EVENT},{rest[1:]}'


def notification(subscription, message=EVENT, **attributes):
    envelope = {
        "Type": "Notification",
        "MessageId": "m-1",
        "TopicArn": subscription.rsplit(":", 1)[0],
        "Message": message,
        "SigningCertURL": "https://sns.example/cert.pem",
        "UnsubscribeURL": f"https://sns.example/?Action=Unsubscribe&SubscriptionArn={subscription}",
    }
    if attributes:
        typed = {name: {"Type": "String", "Value": it} for name, it in attributes.items()}
        envelope["MessageAttributes"] = typed
    return json.dumps(envelope)


def stream_failure(shard, first, last, arrived):
    batch = {
        "shardId": shard,
        "startSequenceNumber": first,
        "endSequenceNumber": last,
        "approximateArrivalOfFirstRecord": arrived,
        "streamArn": "arn:aws:kinesis:us-east-1:000000000000:stream/clicks",
    }
    context = {"requestId": unique("r"), "condition": "RetryAttemptsExhausted"}
    return json.dumps({"requestContext": context, "KinesisBatchInfo": batch})


class Account:
    """It answers invocations in place of Lambda, and keeps them."""

    def __init__(self, office):
        self.office = office
        self.functions, self.sns, self.events = map(office.aws.client, ["lambda", "sns", "events"])
        self.invocations = []
        self.on_invoke = lambda _request_id: None
        office.proxy.intercept = self.intercept

    def intercept(self, _step, request, forward):
        if not request.route.endswith("/invocations"):
            return forward()
        assert request.headers["X-Amz-Invocation-Type"] == "Event"
        function, request_id = unquote(request.route.split("/")[3]), str(uuid.uuid4())
        qualifier = request.query.get("Qualifier")
        target = f"{function}:{qualifier}" if qualifier else function
        self.invocations.append((target, request.body.decode()))
        self.on_invoke(request_id)
        return Response(202, headers={"x-amzn-RequestId": request_id})

    def drop(self, body, attributes=None):
        typed = {
            name: {"DataType": "String", "StringValue": value}
            for name, value in (attributes or {}).items()
        }
        self.office.send([body], MessageAttributes=typed)

    def function(self, dead_letters=None, on_failure=None):
        """It is tried once, for a second, so that a wave has little to wait for."""
        name, code = unique("charge"), io.BytesIO()
        with zipfile.ZipFile(code, "w") as archive:
            archive.writestr("index.py", "def handler(event, context): pass")
        made = self.functions.create_function(
            FunctionName=name,
            Runtime="python3.12",
            Handler="index.handler",
            Role="arn:aws:iam::000000000000:role/charge",
            Code={"ZipFile": code.getvalue()},
            Timeout=1,
            **({"DeadLetterConfig": {"TargetArn": dead_letters}} if dead_letters else {}),
        )
        destinations = {"OnFailure": {"Destination": on_failure}} if on_failure else {}
        self.functions.put_function_event_invoke_config(
            FunctionName=name, MaximumRetryAttempts=0, DestinationConfig=destinations
        )
        return made["FunctionArn"]

    def queue(self, suffix=""):
        """One that has no dead-letter queue. Returns its ARN."""
        url = self.office.create_queue(unique("billing") + suffix)
        return self.office.aws.attributes(url)["QueueArn"]

    def received(self, queue):
        """The body and the attributes of each message, which it deletes."""
        url = self.office.sqs.get_queue_url(QueueName=queue.split(":")[-1])["QueueUrl"]
        return [
            (
                message["Body"],
                {
                    name: it["StringValue"]
                    for name, it in message.get("MessageAttributes", {}).items()
                },
            )
            for message in self.office.consume(url)
        ]

    def topic(self):
        return self.sns.create_topic(Name=unique("orders"))["TopicArn"]

    def subscribe(self, topic, endpoint, raw=False, dead_letters=True, protocol=None):
        attributes = {"RawMessageDelivery": "true"} if raw else {}
        if dead_letters:
            attributes["RedrivePolicy"] = json.dumps({"deadLetterTargetArn": self.office.arn})
        return self.sns.subscribe(
            TopicArn=topic,
            Protocol=protocol or endpoint.split(":")[2],
            Endpoint=endpoint,
            Attributes=attributes,
            ReturnSubscriptionArn=True,
        )["SubscriptionArn"]

    def rule(self, target, bystander=None, dead_letters=True, **settings):
        """On a bus of its own. Returns the attributes of a letter that `target` missed."""
        bus = unique("shop")
        self.bus = self.events.create_event_bus(Name=bus)["EventBusArn"]
        pattern = json.dumps({"source": ["shop"]})
        rule = self.events.put_rule(Name="orders", EventBusName=bus, EventPattern=pattern)
        failure = {"DeadLetterConfig": {"Arn": self.office.arn}} if dead_letters else {}
        targets = [{"Id": "missed", "Arn": target, **failure, **settings}]
        targets += [{"Id": "other", "Arn": bystander, **failure}] if bystander else []
        self.events.put_targets(Rule="orders", EventBusName=bus, Targets=targets)
        return {"RULE_ARN": rule["RuleArn"], "TARGET_ARN": target, "ERROR_CODE": "NO_PERMISSIONS"}
