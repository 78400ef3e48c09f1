"""Every PromQL query that gcmeter ships: in rules, dashboards and docs."""
import json
import re

import yaml

from harness import ROOT

RULES_FILE = ROOT / "deploy/prometheus/rules.yml"
RULES = [rule for group in yaml.safe_load(RULES_FILE.read_text())["groups"] for rule in group["rules"]]
ALERTS = {rule["alert"]: rule for rule in RULES if "alert" in rule}
DASHBOARDS = {path.name: json.loads(path.read_text()) for path in sorted((ROOT / "grafana/dashboards").glob("*.json"))}


def panel_queries():
    return [target["expr"] for board in DASHBOARDS.values() for panel in board["panels"]
            for target in panel.get("targets", [])]


def variable_queries():
    """(selector, label) of each label_values()."""
    return [re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups() for board in DASHBOARDS.values()
            for variable in board["templating"]["list"] if variable["type"] == "query"]


def documented_queries():
    """Code spans in the last column of the migration tables, and promql blocks of the troubleshooting page."""
    cells = [row.split(" | ")[-1] for row in (ROOT / "docs/migrating.md").read_text().splitlines()
             if row.startswith("| ")]
    spans = [span.replace("\\|", "|") for cell in cells for span in re.findall(r"`([^`]*\bgc_[^`]*)`", cell)]
    blocks = re.findall(r"```promql\n(.*?)```", (ROOT / "docs/troubleshooting.md").read_text(), re.DOTALL)
    return spans + [line for block in blocks for line in block.splitlines() if line and not line.startswith("#")]


def catalogue():
    """The labels of each name that Prometheus stores."""
    row = r'GCMETER_METRIC\(\w+, "(\w+)", k(\w+), \w+, \w+, "([\w,]*)"'
    names = {}
    for name, kind, labels in re.findall(row, (ROOT / "collectors/model/catalogue.inc").read_text()):
        labels = set(filter(None, labels.split(","))) | ({"process", "pid"} if name.startswith("gc_") else set())
        if kind != "Summary":
            names[name] = labels
        if kind == "Summary" or kind.endswith("Histogram"):
            names[f"{name}_sum"] = names[f"{name}_count"] = labels
        if kind.endswith("Histogram"):
            names[f"{name}_bucket"] = labels | {"le"}
    return names
