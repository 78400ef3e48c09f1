"""The rules and dashboards as files. test_stack.py runs them on real workloads."""
import re
import subprocess

import pytest
import yaml

from harness import PROMTOOL, ROOT, TOOLS
from operator_queries import (ALERTS, DASHBOARDS, RULES, catalogue, documented_queries, panel_queries,
                              variable_queries)

CASES = ROOT / "tests/rules/alerts.yml"
TARGET_LABELS = {"job", "instance"}


@pytest.mark.parametrize("command", [
    [PROMTOOL, "test", "rules", CASES],
    [PROMTOOL, "check", "config", ROOT / "deploy/prometheus/prometheus.yml"],
    [TOOLS / "prometheus-alertmanager/usr/bin/amtool", "check-config", ROOT / "deploy/prometheus/alertmanager.yml"],
], ids=["rules", "prometheus", "alertmanager"])
def test_prometheus_tools_pass(command):
    subprocess.run(command, check=True)


@pytest.mark.parametrize("name", ALERTS)
def test_alert_has_a_firing_case_a_quiet_case_and_a_runbook(name):
    checks = [check for case in yaml.safe_load(CASES.read_text())["tests"] for check in case["alert_rule_test"]]
    assert {bool(check["exp_alerts"]) for check in checks if check["alertname"] == name} == {True, False}
    assert ALERTS[name]["labels"]["severity"] in ("warning", "critical")
    page, anchor = ALERTS[name]["annotations"]["runbook"].split("#")
    assert anchor == name.lower()
    section = (ROOT / page).read_text().split(f"### {name}\n")[1].split("\n### ")[0]
    assert "**Look at**" in section and "Change" in section


def unknown_names(query):
    """The metrics and labels of a query that the catalogue does not have."""
    known = {**catalogue(), "up": set()}
    recorded = {rule["record"] for rule in RULES if "record" in rule}
    unknown, labels_in_play = set(), set(TARGET_LABELS)
    query = re.sub(r'"[^"]*"', '""', query)
    for name, matchers in re.findall(r"\b((?:\w+:)?(?:gc_|gcmeter_)[\w:]+|up\b)(?:\{([^}]*)\})?", query):
        if name in recorded:
            labels_in_play |= set().union(*known.values())
        elif name in known:
            labels_in_play |= known[name]
            unknown |= set(re.findall(r"(\w+)\s*[=!]", matchers)) - known[name] - TARGET_LABELS
        else:
            unknown.add(name)
    for grouping in re.findall(r"\b(?:by|without|on|ignoring) \(([^)]*)\)", query):
        unknown |= set(re.findall(r"\w+", grouping)) - labels_in_play
    return unknown


def test_every_metric_and_label_is_in_the_catalogue():
    assert unknown_names('sum by (cause) (gc_mmu_ratio{at="x"} + gc_mmu)') == {"cause", "at", "gc_mmu"}
    selectors = [selector for selector, _ in variable_queries()]
    queries = [rule["expr"] for rule in RULES] + panel_queries() + selectors + documented_queries()
    assert {query: names for query in queries if (names := unknown_names(query))} == {}


@pytest.mark.parametrize("board", DASHBOARDS.values(), ids=DASHBOARDS)
def test_panels_are_described_and_do_not_overlap(board):
    taken = set()
    for panel in board["panels"]:
        x, y, width, height = (panel["gridPos"][key] for key in "xywh")
        cells = {(column, row) for column in range(x, x + width) for row in range(y, y + height)}
        assert x + width <= 24 and not cells & taken, panel["title"]
        taken |= cells
        assert panel["type"] == "row" or panel["description"]
        assert panel["type"] in ("row", "table") or panel["fieldConfig"]["defaults"]["unit"]
