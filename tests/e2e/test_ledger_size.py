"""What a job costs follows the job, and not the ledger's history."""

import itertools

KINDS = ["Kind" + "".join(it) for it in itertools.product("ghklmnpr", repeat=3)]


def test_a_mute_and_a_plan_cost_no_more_after_a_long_journal(make_fast_office):
    office = make_fast_office(mode="drain")
    office.flood([{"type": "OrderPlaced"}] * 10)
    office.sweep()
    (incident,) = office.incidents()

    def requests():
        counted = []
        for command in [["mute", incident], ["redrive", office.name, "--dry-run"]]:
            office.proxy.steps.clear()
            office.dlo(*command)
            counted.append(sum(" " in step for step in office.proxy.steps))
        return counted

    on_a_new_ledger = requests()
    (first,) = office.keys("actions/")
    entry = office.read(first)
    for number in range(2, 301):
        office.write(first.replace("0000000001", f"{number:010}"), entry)
    office.sweep()
    assert office.ledger("counts")["actions"] == 300
    assert all(now <= then + 2 for now, then in zip(requests(), on_a_new_ledger, strict=True))


def test_the_counts_do_not_grow_with_new_kinds_that_are_cleared_daily(make_fast_office):
    office = make_fast_office(mode="drain")
    fields = {f"field{'x' * (n % 10)}{KINDS[n]}": "value" for n in range(200)}
    sizes = []
    for day in range(4):
        office.flood([fields | {"type": kind} for kind in KINDS[day * 99 : day * 99 + 99]])
        office.sweep()
        sizes.append(len(office.read(office.ledger_key("counts"))))
        office.dlo("discard", office.name, "--all", "--yes")
        office.pass_days(1)
    assert len(office.incidents()) == 4 * 99
    assert max(sizes) < min(1.1 * sizes[0], 200_000)


def test_the_counts_hold_no_text_from_a_letter_in_any_commit(make_office):
    office, commits = make_office(fifo=True), []

    def keep_commits(step, request, forward):
        if step == "PUT counts":
            commits.append(request.body.decode().lower())
        return forward()

    office.proxy.intercept = keep_commits
    error = {"DataType": "String", "StringValue": "SesameError: no sesame here"}
    letter = {"type": "SesameOpened", "sesame_field": "sesame", "nested": {"sesame": ["sesame"]}}
    options = {"queue": office.source, "group": "sesame-group"}
    office.send([letter, {"sesame": 1}, "sesame, and not JSON"], **options)
    office.send([letter], MessageAttributes={"ErrorMessage": error, "sesame": error}, **options)
    office.fail_everything()
    office.sweep()
    office.redrive("--limit", "1")
    office.dlo("rebuild", office.name, "--yes")
    assert "SesameError" in office.dlo("incidents").stdout
    assert commits and not any("sesame" in commit for commit in commits)
