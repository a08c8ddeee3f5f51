"""The benchmark's own logic. Nothing here needs the peers, or asserts a speed."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from benchmarks import calls, chart, report, targets, timing
from benchmarks.figures import BenchmarkError, Key
from benchmarks.workload import Workload

PAGE = Path(__file__).parent.parent / "docs/performance.md"
FIGURES = {
    Key("broad", "SQLite", 1000): 100e-6,
    Key("broad", "cedarpy", 1000): 20_000e-6,
    Key("narrow", "SQLite", 1000): 100e-6,
    Key("narrow", "cedarpy", 1000): 390e-6,
    Key("check", "SQLite", 1000): 25e-6,
    Key("stamp", "SQLite", 1000): 10e-6,
}


@pytest.fixture
def stores(store, url, monkeypatch):
    monkeypatch.setattr(timing, "TURN_SECONDS", 0)
    monkeypatch.setattr(calls, "USUAL_SIZE", 100)
    workload = Workload(100)
    store.apply(workload.document())
    return {workload: {"SQLite": url}}


def test_the_resolver_agrees_with_the_plain_loop_and_is_timed(stores):
    figures = calls.measure(stores, peers=[], rounds=1)
    assert figures[Key("broad", "SQLite", 100)] > 0


def test_a_contender_with_a_wrong_answer_stops_the_benchmark(stores):
    class AllowsAll:
        name = "careless"

        def __init__(self, workload):
            self.visible = lambda run: workload.names

    with pytest.raises(BenchmarkError, match="careless gives a wrong answer for narrow at 100 tools"):
        calls.measure(stores, peers=[AllowsAll], rounds=1)


def test_each_target_is_met_missed_or_not_measured():
    found = [*targets.verdicts(FIGURES), *targets.guards(FIGURES)]
    results = {verdict.work: (verdict.figure, verdict.result) for verdict in found}
    assert results["`resolve`, a new broad context"] == ("200x", "met")
    assert results["`resolve`, a new narrow context"] == ("3.90x", "MISSED")
    assert results["`check`, a stored profile, SQLite"] == ("2.50x", "MISSED")
    assert results["a whole hook run on SQLite"] == ("", "not measured")


def test_the_page_shows_a_guard_only_when_it_is_missed():
    row = "`check`, a stored profile, SQLite"
    assert row in report.tables(FIGURES)["targets"]
    assert row not in report.tables(FIGURES | {Key("stamp", "SQLite", 1000): 20e-6})["targets"]


def test_a_run_replaces_the_figures_on_the_page_and_keeps_its_prose():
    parts = report.tables(FIGURES) | {"hardware": "An abacus."}
    page = report.rewritten(PAGE.read_text("utf-8"), parts)
    assert all(part in page for part in parts.values())
    assert "## Method" in page
    assert "Measured on" not in page
    assert report.rewritten(page, parts) == page


def test_the_chart_labels_each_bar_with_its_figure():
    texts = list(ElementTree.fromstring(chart.svg(FIGURES)).itertext())
    assert {"cedarpy", "20,000", "toolpolicy, SQLite", "25.0"} <= set(texts)
