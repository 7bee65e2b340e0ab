"""Queues on either cloud, spoken to directly."""

import json
import uuid


class Queue:
    def __init__(self, cloud, suffix="", **attributes):
        self.cloud, self.sqs, self.name = cloud, cloud.client("sqs"), uuid.uuid4().hex + suffix
        attributes |= {"FifoQueue": "true"} if suffix else {}
        self.url = self.sqs.create_queue(QueueName=self.name, Attributes=attributes)["QueueUrl"]
        self.arn = cloud.attributes(self.url)["QueueArn"]

    def send(self, body, **fields):
        return self.sqs.send_message(QueueUrl=self.url, MessageBody=body, **fields)["MessageId"]

    def receive(self, most=10, **options):
        every = {"MessageSystemAttributeNames": ["All"], "MessageAttributeNames": ["All"]}
        reply = self.sqs.receive_message(
            QueueUrl=self.url, MaxNumberOfMessages=most, **every, **options
        )
        return reply.get("Messages", [])

    def delete(self, *messages):
        entries = [
            {"Id": str(n), "ReceiptHandle": it["ReceiptHandle"]} for n, it in enumerate(messages)
        ]
        return self.sqs.delete_message_batch(QueueUrl=self.url, Entries=entries)

    def depth(self):
        return self.cloud.depth(self.url)


def pair(cloud):
    dlq = Queue(cloud)
    policy = json.dumps({"deadLetterTargetArn": dlq.arn, "maxReceiveCount": 1})
    return Queue(cloud, RedrivePolicy=policy), dlq
