"""Starts real programs on loopback, reads them, and stops them."""
import json
import os
import re
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

from prometheus_client.openmetrics.parser import text_string_to_metric_families

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/release"
TOOLS = Path(os.environ.get("GCMETER_TOOLS", Path.home() / ".cache/gcmeter"))
WORKLOADS = ROOT / "tests/workloads"
GCMETER = Path(os.environ.get("GCMETER_PROGRAM", BUILD / "bin/gcmeter"))  # A sanitized build can stand in.
PROMETHEUS = TOOLS / "prometheus/usr/bin/prometheus"
PROMTOOL = TOOLS / "prometheus/usr/bin/promtool"
OPENMETRICS = "application/openmetrics-text;version=1.0.0"

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(check, what="the condition", timeout=60, period=0.05):
    """Returns check()'s first true result. The timeout only ends a failing test, so it is generous."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(period)
    return result


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def request(url, headers=None, method="GET", data=None):
    """Returns (status, headers, body), whatever the status."""
    try:
        reply = _direct.open(urllib.request.Request(url, data, headers or {}, method=method), timeout=30)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        return reply.status, reply.headers, reply.read()


def answers(url):
    try:
        return request(url)[0] == 200
    except OSError:
        return False


class Metrics:
    """OpenMetrics text, read by prometheus_client's strict parser."""

    def __init__(self, text):
        self.text = text
        self.samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        identities = {(sample.name, frozenset(sample.labels.items())) for sample in self.samples}
        assert len(identities) == len(self.samples), "a series is repeated"

    def select(self, name, /, **labels):
        wanted = {label: str(value) for label, value in labels.items()}.items()
        return [sample for sample in self.samples if sample.name == name and wanted <= sample.labels.items()]

    def value(self, name, /, **labels):
        """The one matching sample's value, or None if it is absent."""
        found = self.select(name, **labels)
        assert len(found) <= 1, found
        return found[0].value if found else None

    def sum(self, name, /, **labels):
        return sum(sample.value for sample in self.select(name, **labels))


class Exporter:
    """A started program that serves gcmeter's endpoints, and that logs its URL to `log_path`."""

    def __init__(self, process, log_path):
        self.process = process
        self.log_path = log_path

        def announced():
            assert process.poll() is None or "http://" in self.log(), self.log()
            return re.search(r"http://127\.0\.0\.1:\d+", self.log())

        self.url = wait_for(announced, "gcmeter's URL").group()
        self.address = self.url.removeprefix("http://")

    def log(self):
        return self.log_path.read_text(errors="replace")

    def scrape(self, query=""):
        status, _, body = request(f"{self.url}/metrics{query}", {"Accept": OPENMETRICS})
        assert status == 200, body
        return Metrics(body.decode())

    def lint(self):
        """Has promtool check the text form."""
        text = request(f"{self.url}/metrics")[2]
        result = subprocess.run([PROMTOOL, "check", "metrics"], input=text, capture_output=True)
        assert result.returncode == 0, result.stderr

    def scrape_until(self, check, what="the metrics", timeout=60):
        """Returns the first scrape that check() accepts."""
        return wait_for(lambda: check(metrics := self.scrape()) and metrics, what, timeout)

    def assert_memory_below(self, mib):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        sanitized = "GCMETER_PROGRAM" in os.environ  # Most of its memory is the sanitizer's.
        assert sanitized or int(re.search(r"RssAnon:\s*(\d+)", status).group(1)) < mib << 10

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)


class Prometheus:
    def __init__(self, process, port):
        self.process = process
        self.url = f"http://127.0.0.1:{port}"
        wait_for(lambda: answers(f"{self.url}/-/ready"), "Prometheus")

    def api(self, path, **parameters):
        status, _, body = request(f"{self.url}/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        assert status == 200, body
        return json.loads(body)["data"]

    def query(self, expression):
        return self.api("query", query=expression)["result"]


class Lab:
    """Owns the processes of a test, and ends them afterwards."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []

    def start(self, *command, env=None, **options):
        """`env` adds to the environment. Each process leads a group, so that its children end with it."""
        options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("cwd", self.folder)
        environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
        process = subprocess.Popen([str(word) for word in command], env=environment, start_new_session=True, **options)
        self.processes.append(process)
        return process

    def exporter(self, *command, **options):
        log_path = self.folder / f"exporter-{len(self.processes)}.log"
        with log_path.open("w") as log:
            return Exporter(self.start(*command, stderr=log, **options), log_path)

    def serve(self, *processes, flags=(), **options):
        """`gcmeter serve`, limited to these processes (or pids) and their descendants."""
        assert processes, "tests watch only what they started"
        pids = [f"--process.pid={getattr(process, 'pid', process)}" for process in processes]
        return self.exporter(GCMETER, "serve", "--web.listen-address=127.0.0.1:0", "--process.min-age=0s", *pids,
                             *flags, **options)

    def run(self, *command, flags=(), **options):
        """`gcmeter run`."""
        return self.exporter(GCMETER, "run", "--web.listen-address=127.0.0.1:0", *flags, "--", *command, **options)

    def prometheus(self, *exporters, flags=(), config=None):
        """Scrapes the exporters each second. `config` adds to, or replaces, top-level keys of the configuration."""
        folder = self.folder / f"prometheus-{len(self.processes)}"
        folder.mkdir()
        job = {"job_name": "gcmeter", "static_configs": [{"targets": [exporter.address for exporter in exporters]}]}
        settings = {"global": {"scrape_interval": "1s", "evaluation_interval": "1s"}, "scrape_configs": [job]}
        (folder / "config.yml").write_text(json.dumps({**settings, **(config or {})}))
        port = free_port()
        with (folder / "log").open("w") as log:
            process = self.start(PROMETHEUS, f"--config.file={folder}/config.yml", f"--storage.tsdb.path={folder}/data",
                                 f"--web.listen-address=127.0.0.1:{port}", *flags, stderr=log)
        return Prometheus(process, port)

    def close(self):
        for process in reversed(self.processes):
            if process.returncode is None:  # Not yet reaped, so the pid is still ours.
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            for stream in (process.stdout, process.stderr):
                if stream:
                    stream.close()
        for log in self.folder.glob("exporter-*.log"):
            assert "Sanitizer" not in (text := log.read_text(errors="replace")), text


def gcmeter(*arguments, **options):
    """Runs a gcmeter command to its end."""
    return subprocess.run([GCMETER, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
