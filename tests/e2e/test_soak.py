"""Processes that come and go under scraping. GCMETER_SOAK_SECONDS sets how long."""
import json
import os
import random
import re
import statistics
import sys
import time

import pytest

from harness import wait_for
from instrumented import INSTRUMENTED, PIPES, requests_of, status_kib
from jvms import java_command

SECONDS = float(os.environ.get("GCMETER_SOAK_SECONDS", 45))

# The exporter follows one parent's descendants, so that parent starts everything: one command a line.
NURSERY = """
import json, subprocess, sys
children = {}
for line in sys.stdin:
    action, argument, text = json.loads(line)
    if action == "start":
        child = subprocess.Popen(argument, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        children[child.pid] = child
        answer = child.pid
        child.stdout.readline()
    elif action == "tell":
        print(text, file=children[argument].stdin, flush=True)
        answer = children[argument].stdout.readline()
    else:
        with children.pop(argument) as child:
            answer = child.kill()
    print(json.dumps(answer), flush=True)
"""


@pytest.mark.slow
def test_memory_and_descriptors_level_off_and_totals_stay_exact(lab):
    nursery = lab.start(sys.executable, "-c", NURSERY, **PIPES)

    def ask(action, argument, text=""):
        print(json.dumps([action, argument, text], default=str), file=nursery.stdin, flush=True)
        return json.loads(nursery.stdout.readline())

    def start_jvm(log):
        return ask("start", java_command("healthy", flags=[f"-Xlog:gc*,safepoint:file={log}::filecount=0"]))

    def logged_pauses(log):
        return len(re.findall(r"\) Pause .*ms$", log.read_text(), re.MULTILINE))

    lifelong_log = lab.folder / "lifelong.log"
    lifelong, lifelong_jvm = ask("start", [INSTRUMENTED, "lifelong"]), start_jvm(lifelong_log)
    exporter = lab.serve(nursery, flags=["--mmu.horizon=3s"])
    pid, chance = exporter.process.pid, random.Random(4)

    def descriptors():
        return len(os.listdir(f"/proc/{pid}/fd"))

    def settle():
        exporter.scrape_until(lambda metrics: len(metrics.select("gc_process_up")) == 2, "the exited to go")

    settle()
    descriptors_at_start, memory, lifelong_total, rounds = descriptors(), [], 0, 0
    end = time.monotonic() + SECONDS
    while time.monotonic() < end or rounds < 8:
        rounds += 1
        counts = {ask("start", [INSTRUMENTED, f"brief_{rounds}_{i}"]): chance.randrange(1, 10 ** 5) for i in range(5)}
        log = lab.folder / f"{rounds}.log"
        jvm = start_jvm(log)
        exporter.scrape_until(lambda metrics: all(metrics.value("gc_process_up", pid=one) for one in [*counts, jvm]))
        for child, count in counts.items():
            for target in (child, lifelong):
                ask("tell", target, f"allocate {count}")
                ask("tell", target, "pause_often 50")
            lifelong_total += count
        for child in [*counts, jvm]:
            ask("kill", child)
        metrics = exporter.scrape_until(lambda metrics: metrics.value("gc_process_up", pid=jvm) == 0)
        assert {child: requests_of(metrics, pid=child) for child in counts} == counts
        log.unlink()
        memory.append(status_kib(pid, "RssAnon"))

    settle()
    wait_for(lambda: descriptors() <= descriptors_at_start, "descriptors to be closed")
    quarter = len(memory) // 4
    medians = [statistics.median(memory[i * quarter:(i + 1) * quarter]) for i in range(4)]
    print(f"{rounds} rounds of 6 processes; median KiB in each quarter: {medians}")
    assert medians[3] <= medians[1] + 2048

    ask("tell", lifelong_jvm, "idle")
    metrics = exporter.scrape_until(lambda metrics: 0 < logged_pauses(lifelong_log) ==
                                    metrics.sum("gc_pause_duration_seconds_count", pid=lifelong_jvm))
    assert requests_of(metrics, pid=lifelong) == lifelong_total
    assert metrics.value("gc_pause_duration_seconds_count", pid=lifelong) == rounds * 5 * 50
