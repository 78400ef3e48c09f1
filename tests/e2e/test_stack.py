"""The rules and dashboards on real workloads, through Debian's Prometheus and Alertmanager."""
import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml

from harness import ROOT, TOOLS, WORKLOADS, answers, free_port, request, wait_for
from jvms import Jvm
from operator_queries import ALERTS, RULES, RULES_FILE, documented_queries, panel_queries, variable_queries

pytestmark = pytest.mark.slow
needs_alertmanager = pytest.mark.skipif(not Path("/usr/share/prometheus/alertmanager/default.tmpl").exists(),
                                        reason="needs Alertmanager's templates: run .ci/steps/15-deploy")


@pytest.fixture
def receiver():
    """A webhook receiver, whose `alerts` are those delivered to it."""
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.alerts += json.loads(self.rfile.read(int(self.headers["Content-Length"])))["alerts"]
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.alerts = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def start_alertmanager(lab, receiver):
    config = yaml.safe_load((ROOT / "deploy/prometheus/alertmanager.yml").read_text())
    config["route"].update(group_wait="0s", group_interval="1s")
    config["receivers"][0]["webhook_configs"] = [{"url": f"http://127.0.0.1:{receiver.server_port}/"}]
    (lab.folder / "alertmanager.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"
    lab.start(TOOLS / "prometheus-alertmanager/usr/bin/prometheus-alertmanager", "--config.file=alertmanager.yml",
              "--storage.path=alerts", f"--web.listen-address={address}", "--cluster.listen-address=")
    wait_for(lambda: answers(f"http://{address}/-/ready"), "Alertmanager")
    return address


@needs_alertmanager
def test_long_pauses_page_and_resolve_while_a_healthy_jvm_stays_quiet(lab, receiver):
    healthy = Jvm(lab, "healthy", name="healthy", heap="256m")
    sick = Jvm(lab, "full 60", name="sick", collector="serial", heap="256m")
    exporter = lab.serve(healthy, sick, flags=["--mmu.horizon=5s"])
    alerting = {"alertmanagers": [{"static_configs": [{"targets": [start_alertmanager(lab, receiver)]}]}]}
    prometheus = lab.prometheus(exporter, config={"rule_files": [str(RULES_FILE)], "alerting": alerting},
                                flags=["--rules.alert.resend-delay=1s"])

    def delivered(status):
        return [alert for alert in receiver.alerts
                if alert["labels"]["alertname"] == "GcMmuLow" and alert["status"] == status]

    page = wait_for(lambda: delivered("firing"), "the page", timeout=120)[0]
    assert (page["labels"]["process"], page["labels"]["severity"]) == ("sick", "critical")
    share = re.fullmatch(r"sick on .* only ([\d.]+)% of its worst recent 10s\.", page["annotations"]["description"])
    assert float(share.group(1)) < 50

    sick.tell("idle")
    wait_for(lambda: delivered("resolved"), "the page to resolve", timeout=120)
    assert prometheus.query('process:gc_mmu_ratio:min{process="healthy", window="10s"}')
    assert prometheus.query('process:gc_pause_seconds:rate5m{process="healthy"} > 0')
    assert prometheus.query('last_over_time(ALERTS{process="healthy", alertstate="firing"}[1h])') == []
    assert prometheus.query('ALERTS{process="healthy", alertname!~"Gcmeter.*"}') == []  # Nor is one pending.


def interpolated(query):
    """As Grafana would send it, but for every process at once: no one runtime has all the statistics."""
    query = query.replace('process="$process"', 'process=~"$process"')
    return re.sub(r"\$\w+", ".+", re.sub(r"\$__(rate_interval|range)", "1m", query))


def native_spelling(query):
    """What docs/migrating.md tells its reader to write."""
    histogram = r"gc_(?:(?:pause|stall|cycle|concurrent)_duration_seconds|allocation_size_bytes)"
    query = re.sub(rf"rate\(({histogram})_(sum|count)\[5m\]\)", r"histogram_\2(rate(\1[5m]))", query)
    return query.replace("_bucket", "").replace(", le)", ")")


def alert_operands(expression):
    """An alert has no result while all is well, but each series that it reads must have one."""
    return re.findall(r"\b(?:(?:\w+:)?gc(?:meter)?_[\w:]+|up)(?:\{[^}]*\})?", expression)


def has_data(results):
    return any("histogram" in result or result["value"][1] != "NaN" for result in results)


def test_every_query_returns_data_from_classic_and_from_native_histograms(lab):
    g1 = Jvm(lab, "healthy 100", name="g1")
    zgc = Jvm(lab, "stalls", name="zgc", collector="zgc", log=True, prefix=["nice"])
    jvms = lab.serve(g1, zgc, flags=["--jvm.attach", "--jvm.allocations"])
    guile = lab.run("nice", "guile-3.0", "--no-auto-compile", WORKLOADS / "churn.scm")
    config = {"rule_files": [str(RULES_FILE)]}
    classic = lab.prometheus(jvms, guile, config=config)
    native = lab.prometheus(jvms, guile, config=config, flags=["--enable-feature=native-histograms"])
    jvms.scrape_until(lambda metrics: metrics.value("gc_source_up", process="g1", source="gc_log") == 1, timeout=120)
    g1.tell("gc 1")

    shared = [interpolated(query) for query in panel_queries()]
    shared += [f"count by ({label}) ({interpolated(selector)})" for selector, label in variable_queries()]
    shared += [rule["record"] for rule in RULES if "record" in rule]
    shared += [operand for alert in ALERTS.values() for operand in alert_operands(alert["expr"])]
    # A cgroup has these only under a limit, which is not a test's to set.
    limited = jvms.scrape().select("gc_cgroup_cpu_limit_cores")
    for prometheus, documented in (classic, documented_queries()), (native, map(native_spelling, documented_queries())):
        empty = {*shared, *documented}

        def all_answered():
            for query in list(empty):
                if has_data(prometheus.query(query)) or ("gc_cgroup_cpu" in query and not limited):
                    empty.remove(query)
            return not empty

        try:
            wait_for(all_answered, "data", timeout=120, period=1)
        finally:
            print("No data:", *sorted(empty), sep="\n")
        [group] = prometheus.api("rules")["groups"]
        assert [(rule["name"], rule.get("lastError")) for rule in group["rules"] if rule["health"] != "ok"] == []
    assert classic.query("gc_pause_duration_seconds_bucket") and not native.query("gc_pause_duration_seconds_bucket")
    jvms.stop()


@needs_alertmanager
def test_scripts_run_starts_the_stack_and_stops_all_of_it(lab):
    ports = {f"{name}_PORT": free_port() for name in ("GCMETER", "PROMETHEUS", "ALERTMANAGER")}
    gcmeter, prometheus, alertmanager = (f"http://127.0.0.1:{port}" for port in ports.values())
    script = lab.start(ROOT / "scripts/run", "--stack", env=ports, stdout=subprocess.PIPE, text=True)
    printed = "".join(script.stdout.readline() for _ in range(5))
    assert all(f"{url}/" in printed for url in (gcmeter, prometheus, alertmanager)), printed

    def has(path, text):
        return text in request(prometheus + path)[2].decode()

    wait_for(lambda: has("/api/v1/query?query=process:gc_pause_seconds:rate5m", "guile"), "a rule's result")
    wait_for(lambda: has("/api/v1/alertmanagers", alertmanager), "Prometheus to find Alertmanager")
    assert answers(f"{prometheus}/classic/static/jquery/jquery.min.js")

    second = lab.start(ROOT / "scripts/run", env=ports, stderr=subprocess.PIPE, text=True)
    assert "set GCMETER_PORT" in second.stderr.read() and second.wait() == 1

    script.terminate()
    script.wait(60)
    assert not any(answers(f"{url}/-/healthy") for url in (gcmeter, prometheus, alertmanager))
