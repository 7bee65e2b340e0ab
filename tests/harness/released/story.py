"""What happens to four dead-letter queues while the release looks after them."""

import json
import uuid
from dataclasses import dataclass, field
from typing import Any

from harness.proxy import Forward
from harness.released.world import (
    AT_ONCE,
    CHAT_NUDGES,
    DLQS,
    EMAILS,
    ORDERS,
    PAYMENTS,
    STOCK,
    TICKET_NUDGES,
    World,
    source_of,
    url_of,
)
from harness.serving import Request, Response, wait_for


@dataclass
class Story:
    """It notes what became of each letter from what the queues show, and never asks the ledger."""

    world: World
    queues: dict[str, Any] = field(default_factory=dict)
    # By message id.
    statuses: dict[str, str] = field(default_factory=dict)
    # Letters that are in a segment, and that no counts ever included.
    uncommitted: list[str] = field(default_factory=list)
    # Letters that the journal has as redriven, and the counts still have as open.
    only_in_journal: list[str] = field(default_factory=list)
    # Bodies are unique, so they tell which letter a redriven copy was made from.
    _newest_id_of_body: dict[str, str] = field(default_factory=dict)

    def play(self) -> None:
        self._create_queues()
        self._keep_orders()
        self._drain_payments()
        self._keep_stock_in_order()
        self._abandon_a_redrive_of_emails()

    def _create_queues(self) -> None:
        for name in (TICKET_NUDGES, CHAT_NUDGES):
            self.queues[name] = {"attributes": {}, "tags": {}}
        for dlq in DLQS:
            fifo = {"FifoQueue": "true"} if dlq == STOCK else {}
            arn = f"arn:aws:sqs:us-east-1:000000000000:{dlq}"
            policy = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": 1})
            self.queues[dlq] = {
                "attributes": fifo | {"MessageRetentionPeriod": "1209600"},
                "tags": {"dlo:mode": "drain"} if dlq == PAYMENTS else {},
            }
            self.queues[source_of(dlq)] = {
                "attributes": fifo | {"RedrivePolicy": policy},
                "tags": {},
            }
        for name, queue in self.queues.items():
            self.world.create_queue(name, queue["attributes"], queue["tags"])

    def _keep_orders(self) -> None:
        purged = self._dead_letter(ORDERS, "OrderImported", 3)
        self._sweep_and_tell(ORDERS)
        self.world.aws.client("sqs").purge_queue(QueueUrl=url_of(ORDERS))
        self._mark(purged, "left")

        self._dead_letter(ORDERS, "OrderPlaced", 6, error="KeyError: 'currency'")
        refunds = self._dead_letter(ORDERS, "OrderRefunded", 3)
        tests = self._dead_letter(ORDERS, "OrderTested", 2, error="ValueError: not a real order")
        self._sweep_and_tell(ORDERS)

        (refund,) = self.world.letters("--message-id", refunds[0])
        self.world.dlo("mute", refund["incident_id"], "--for", "30d")
        self._discard(ORDERS, tests)
        self._redrive(ORDERS, "OrderPlaced", succeeding=3, failing=2)
        self._sweep_and_tell(ORDERS)

    def _drain_payments(self) -> None:
        timeout = "TimeoutError: the bank did not answer in 3000 ms"
        self._dead_letter(PAYMENTS, "PaymentTaken", 5, error=timeout)
        scan = {"scan": {"DataType": "Binary.gif", "BinaryValue": b"GIF89a\x00\xff"}}
        cheques = self._dead_letter(PAYMENTS, "ChequeScanned", 3, attributes=scan)
        self._sweep_and_tell(PAYMENTS)
        self._discard(PAYMENTS, cheques[:1])
        self._redrive(PAYMENTS, "PaymentTaken", succeeding=1, failing=1)
        self._sweep_and_tell(PAYMENTS)

        # A sweep stores two letters and cannot commit. One is then deleted by hand, and the next
        # sweep stores the other again.
        deleted, _ = self._dead_letter(PAYMENTS, "PaymentTaken", 2, error=timeout)
        self.world.proxy.deny(lambda step: step == "PUT seen")
        assert not self._sweep(PAYMENTS)["complete"]
        self.world.proxy.deny(lambda _step: False)
        assert self.world.consume(PAYMENTS, only=deleted)
        self._mark([deleted], "left")
        self.uncommitted.append(deleted)
        self._sweep_and_tell(PAYMENTS)

    def _keep_stock_in_order(self) -> None:
        for warehouse in ("north", "south"):
            error = "IntegrityError: stock cannot be negative"
            self._dead_letter(STOCK, "StockMoved", 3, error=error, group=warehouse)
        self._sweep_and_tell(STOCK)

    def _abandon_a_redrive_of_emails(self) -> None:
        self._dead_letter(EMAILS, "EmailQueued", 7, error="SMTPException: relay refused")
        self._sweep_and_tell(EMAILS)
        entries = 0

        def kill_after_the_second_entry(step: str, _: Request, forward: Forward) -> Response | None:
            nonlocal entries
            response = forward()
            entries += step == "PUT actions"
            if entries < 2:
                return response
            process.kill()
            return None

        self.world.proxy.intercept = kill_after_the_second_entry
        with self.world.start_dlo("redrive", EMAILS, "-y", "--no-canary", "--rate", "2") as process:
            assert process.wait() < 0
        self.world.proxy.deny(lambda _step: False)
        sent = self._originals(self.world.consume(source_of(EMAILS)))
        self._mark(sent, "redriven")
        self.only_in_journal += sent[2:]
        wait_for("the held letters to show again", lambda: self.world.depth(EMAILS) == (5, 0))

    def _dead_letter(
        self,
        dlq: str,
        kind: str,
        count: int,
        error: str | None = None,
        group: str | None = None,
        attributes: dict[str, Any] | None = None,
    ) -> list[str]:
        fields: dict[str, Any] = {"MessageAttributes": dict(attributes or {})}
        if error:
            fields["MessageAttributes"]["error"] = {"DataType": "String", "StringValue": error}
        ids = []
        for _ in range(count):
            body = json.dumps({"type": kind, "n": len(self._newest_id_of_body)})
            if group:
                fields |= {"MessageGroupId": group, "MessageDeduplicationId": uuid.uuid4().hex}
            sent = self.world.aws.client("sqs").send_message(
                QueueUrl=url_of(source_of(dlq)), MessageBody=body, **fields
            )
            self._newest_id_of_body[body] = sent["MessageId"]
            ids.append(sent["MessageId"])
        self.world.fail_everything(source_of(dlq))
        self._mark(ids, "open")
        return ids

    def _redrive(self, dlq: str, kind: str, succeeding: int, failing: int) -> None:
        """One run of `dlo redrive`, whose last letters the consumer fails again after it ends."""
        self.world.dlo("redrive", dlq, "--grep", kind, f"--limit={succeeding + failing}", *AT_ONCE)
        copies = self.world.consume(source_of(dlq))
        assert len(copies) == succeeding + failing
        self._mark(self._originals(copies[:succeeding]), "redriven")
        returns = copies[succeeding:]
        self._mark(self._originals(returns), "returned")
        # Put back under the ids that SQS gave them, which is how a return is known.
        self.world.aws.restore(source_of(dlq), returns)
        self.world.fail_everything(source_of(dlq))
        self._newest_id_of_body |= {copy["body"]: copy["message_id"] for copy in returns}
        self._mark(self._originals(returns), "open")

    def _discard(self, dlq: str, ids: list[str]) -> None:
        done = self.world.dlo_json("discard", dlq, "--message-id", ",".join(ids), "--yes")
        assert done["outcome"]["discarded"] == len(ids)
        self._mark(ids, "discarded")

    def _sweep(self, dlq: str) -> Any:
        (report,) = self.world.invoke("archive-to-s3", DLO_QUEUES=dlq)["queues"]
        return report

    def _sweep_and_tell(self, dlq: str) -> None:
        assert self._sweep(dlq)["complete"]
        self.world.tell()

    def _originals(self, copies: list[dict[str, Any]]) -> list[str]:
        return [self._newest_id_of_body[copy["body"]] for copy in copies]

    def _mark(self, ids: list[str], status: str) -> None:
        self.statuses |= dict.fromkeys(ids, status)
