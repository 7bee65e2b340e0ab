"""Choosing letters, where choosing too many deletes them."""

import json


def test_conditions_choose_the_same_letters_to_print_and_to_discard(office):
    orders = [{"n": n, "total": 100 * n, "currency": "USD" if n == 0 else "EUR"} for n in range(10)]
    orders[9]["coupon"] = "SPRING"
    notice = {"Type": "Notification", "TopicArn": "orders", "MessageId": "m"}
    wrapped = [notice | {"Message": json.dumps(order)} for order in orders[1::2]]
    ids = office.send([*orders[::2], *wrapped, "not JSON"])
    numbers = dict(zip(ids, [0, 2, 4, 6, 8, 1, 3, 5, 7, 9, None], strict=True))
    office.sweep()

    def chosen(*conditions):
        lines = office.dlo("letters", *(f"--path={it}" for it in conditions)).stdout.splitlines()
        return {numbers[json.loads(line)["message_id"]] for line in lines}

    either = '$.total > 400 || $.currency != "EUR"'
    assert chosen(either) == {0, 5, 6, 7, 8, 9}
    assert chosen(either, "!$.coupon") == {0, 5, 6, 7, 8}
    office.dlo("discard", office.name, "--path", either, "--yes")
    assert {numbers[it["MessageId"]] for it in office.consume(office.dlq)} == {1, 2, 3, 4, None}


def test_a_filter_that_says_nothing_is_refused(office):
    ids = office.drop_orders(3)
    flags = ["--grep", "--path", "--incident", "--message-id", "--since", "--until"]
    blank = [(flag, value) for flag in flags for value in ["", " "]]
    catch_all = [("--grep", pattern) for pattern in ["Refund|", ".*", "^"]]
    for flag, value in [*blank, *catch_all, ("--incident", ","), ("--message-id", " , ")]:
        assert flag in office.dlo("discard", office.name, flag, value, "--yes", status=2).stderr
    assert office.depth() == (3, 0)

    office.dlo("discard", office.name, "--grep", "^$", "--yes")
    office.dlo("discard", office.name, "--message-id", f"{ids[0]}, {ids[1]},", "--yes")
    assert office.depth() == (1, 0)
