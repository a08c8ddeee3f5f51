"""What recording costs, how much of it a database takes, and how reading it grows."""

import secrets
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing, redirect_stderr
from io import StringIO
from statistics import median
from time import perf_counter, sleep, time

from toolpolicy import Store, ToolPolicyResolver, create_app
from toolpolicy.activity.question import Question
from toolpolicy.activity.recorded import RecordedDecision
from toolpolicy.base.jsondata import JsonText
from toolpolicy.store.accounts import users
from toolpolicy.store.activity.buffer import BATCH, Batch
from toolpolicy.store.activity.totals import changing
from toolpolicy.store.activity.writing import store
from toolpolicy.store.sql.database import Database

from .figures import BenchmarkError, Figures, Key
from .guarded import KEEPING, PROFILE, VALUES, Guarded

CHECKS_IN_A_TURN = 20_000
OFFERED = 5_500  # decisions a second
ROWS = (10_000, 100_000, 1_000_000)


def cost(guarded: Guarded, url: str, rounds: int) -> Figures:
    """Each turn ends when the last of its decisions is in the database."""

    def turn(profile: str, record: bool) -> float:
        with ToolPolicyResolver(url, record=record) as resolver:
            resolver.check(**guarded.call(0, profile))
            start = perf_counter()
            for number in range(CHECKS_IN_A_TURN):
                resolver.check(**guarded.call(number, profile))
        return (perf_counter() - start) / CHECKS_IN_A_TURN

    ways = {"off": (PROFILE, False), "on": (PROFILE, True), "on, keeping values": (KEEPING, True)}
    turns = [{way: turn(*settings) for way, settings in ways.items()} for _ in range(rounds)]
    size = guarded.workload.size
    return {Key(f"recording {way}", "SQLite", size): median(one[way] for one in turns) for way in ways}


def sustained(guarded: Guarded, urls: Mapping[str, str], seconds: int) -> Figures:
    """The rows a second that reach each database, which must have none yet, and how many are missing."""
    figures = {}
    for kind, url in urls.items():
        # One thread could not ask Postgres for its stamp this often, and the recording is what is measured.
        with ToolPolicyResolver(url, record=True, max_staleness=1) as resolver:
            start = perf_counter()
            for number in range(OFFERED * seconds):
                resolver.check(**guarded.call(number, KEEPING))
                if number % 100 == 0:
                    sleep(max(0, start + number / OFFERED - perf_counter()))
        took = perf_counter() - start
        with closing(Database(url)) as database, database.reading() as connection:
            rows = connection.exec_driver_sql("SELECT count(*) FROM activity").scalar_one()
        figures[Key("recorded", kind, guarded.workload.size)] = rows / took
        figures[Key("dropped", kind, guarded.workload.size)] = OFFERED * seconds - rows
    return figures


def reading(guarded: Guarded, url: str, sizes: tuple[int, ...]) -> Figures:
    """A replay and the Activity page, as the database fills. The rows are a key's third part here."""
    figures, app = {}, create_app(url)
    app.config["WTF_CSRF_METHODS"] = []
    database, browser, password = (
        app.extensions["toolpolicy"].database,
        app.test_client(),
        secrets.token_hex(),
    )
    users.add(database, "reader", password, "editor")
    with redirect_stderr(StringIO()):  # the log of requests
        browser.post("/login", data={"username": "reader", "password": password})

    def page() -> None:
        with redirect_stderr(StringIO()):
            if browser.get("/admin/activity/").status_code != 200:
                raise BenchmarkError("The Activity page did not open.")

    def replay() -> None:
        said = writer.apply(guarded.document(only=["/repo/docs"]), dry_run=True).replay
        if not said or not said["changed"] or said["complete"] != (said["calls"] == rows):
            raise BenchmarkError("The replay is empty, or does not say that it was cut short.")

    with Store(url) as writer:
        for filled, rows in zip((0, *sizes), sizes, strict=False):
            _fill(database, guarded, range(filled, rows))
            figures[Key("page", "SQLite", rows)] = _fastest(page, 9)
            figures[Key("replay", "SQLite", rows)] = _fastest(replay, 3)
    database.close()
    return figures


def _fill(database: Database, guarded: Guarded, numbers: range) -> None:
    """Distinct calls, spread evenly over the last six days."""
    now = time()

    def row(number: int) -> tuple[RecordedDecision, float, int]:
        answer = ("allowed", "direct", ()) if number % 8 < 7 else ("refused", "forbidden", ("rule_failed",))
        arguments = str(JsonText.of({"path": VALUES["path"](number)}))
        question = Question(KEEPING, tool=guarded.tools["path"], arguments=arguments)
        decision = RecordedDecision(f"caller {number % 5}", f"run {number // 50}", question, 2, *answer)
        return decision, now - (numbers.stop - number) / len(numbers) * 6 * 86_400, 1

    for start in range(0, len(numbers), 10 * BATCH):
        with changing(database) as connection:
            store(connection, Batch(list(map(row, numbers[start : start + 10 * BATCH])), Counter(), now))


def _fastest(work: Callable[[], None], rounds: int) -> float:
    def once() -> float:
        start = perf_counter()
        work()
        return perf_counter() - start

    return min(once() for _ in range(rounds))
