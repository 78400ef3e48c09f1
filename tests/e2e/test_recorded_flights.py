"""`gcmeter report` on flight recordings, against the JDK's own `jfr print --json`."""
import collections
import gzip
import json
import re

import pytest

from harness import Metrics, gcmeter
from jvms import DEBIAN_JDK, OTHER_JDKS
from recorded import FIXTURES, churn
from test_recorded_logs import figures, pauses, report

ZGC_RECORDING = FIXTURES / "jfr/jdk25-zgc.jfr"
SIZES = {"ObjectAllocationInNewTLAB": ("tlab", "tlabSize"),
         "ObjectAllocationOutsideTLAB": ("shared", "allocationSize"),
         "PromoteObjectInNewPLAB": ("gclab", "plabSize"),
         "PromoteObjectOutsidePLAB": ("shared_gc", "objectSize")}


def seconds(duration):
    return float(re.fullmatch(r"PT([\d.]+)S", duration).group(1))


def printed(path, jdk):
    names = ",".join([*SIZES, "ZPageAllocation,ZAllocationStall,GCPhasePause,GCReferenceStatistics,GCHeapSummary"])
    events = collections.defaultdict(list)
    for event in json.loads(jdk.tool("jfr", "print", "--json", "--events", names, path))["recording"]["events"]:
        events[event["type"].removeprefix("jdk.")].append(event["values"])
    return events


def check_against_jfr(path, jdk=DEBIAN_JDK):
    events = printed(path, jdk)
    metrics, warnings = report(path)
    assert warnings == ""

    sizes, latencies = collections.defaultdict(list), collections.defaultdict(list)
    for name, (request_type, field) in SIZES.items():
        sizes[request_type] += [event[field] for event in events[name]]
    for page in events["ZPageAllocation"]:
        if "type" in page:  # Not in JDK 11.
            request_type = f"page_{page['type'].lower()}{'_gc' if page['nonBlocking'] else ''}"
            sizes[request_type].append(page["size"])
            latencies[request_type].append(seconds(page["duration"]))
    assert sizes["tlab"]
    for family, expected in (("gc_allocation_size_bytes", sizes), ("gc_allocation_latency_seconds", latencies)):
        for request_type, values in expected.items():
            assert metrics.sum(f"{family}_count", request_type=request_type) == len(values), request_type
            assert metrics.sum(f"{family}_sum", request_type=request_type) == pytest.approx(sum(values), rel=1e-12)
    assert bool(metrics.select("gc_allocation_latency_seconds_count")) == bool(latencies)
    assert metrics.value("gc_allocated_bytes_total") == sum(sizes["tlab"]) + sum(sizes["shared"])

    durations = [seconds(event["duration"]) for event in events["GCPhasePause"]]
    assert pauses(metrics) == (len(durations), pytest.approx(sum(durations), rel=1e-9)) and durations
    assert metrics.sum("gc_stall_duration_seconds_count") == len(events["ZAllocationStall"])
    assert metrics.sum("gc_references_total") == sum(event["count"] for event in events["GCReferenceStatistics"])
    after = {event["heapUsed"] for event in events["GCHeapSummary"] if event["when"] == "After GC"}
    assert metrics.value("gc_heap_at_phase_bytes", at="after_gc", stat="used", generation="all") in after
    # A collection that was under way when the recording began brings pauses from before it, which no window holds.
    began = min(event["startTime"] for event in events["ObjectAllocationInNewTLAB"])
    longest = max(seconds(event["duration"]) for event in events["GCPhasePause"] if event["startTime"] > began)
    assert metrics.value("gc_mmu_lifetime_ratio", window="10ms", basis="pauses") <= max(1 - longest / 0.01, 0) + 1e-9
    return metrics


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("jfr/*.jfr")), ids=lambda path: path.stem)
def test_fixture_matches_jfr_print(path):
    check_against_jfr(path)


def real_runs():
    for collector in ("g1", "zgc", "parallel", "shenandoah", "serial"):
        marks = [] if collector in ("g1", "zgc") else [pytest.mark.slow]
        yield pytest.param(DEBIAN_JDK, collector, id=f"jdk17-{collector}", marks=marks)
    for jdk in OTHER_JDKS:
        older = {8: ["g1", "cms"], 11: ["g1", "zgc"]}
        for collector in older.get(jdk.version, ["g1", "parallel", "zgc", "shenandoah"]):
            yield pytest.param(jdk, collector, id=f"{jdk}-{collector}", marks=pytest.mark.slow)


@pytest.mark.parametrize("jdk, collector", real_runs())
def test_real_jvm_across_a_chunk_rotation(tmp_path, jdk, collector):
    churn(tmp_path, collector, 250, 20, "-Xmx256m" if jdk.version == 11 else "-Xmx96m", "-Dchurn.rotate=true",
          f"-XX:StartFlightRecording=filename=run.jfr,settings={FIXTURES}/gc.jfc", jdk=jdk)
    assert (tmp_path / "run.jfr").read_bytes().count(b"FLR\0\0\2") > 1
    metrics = check_against_jfr(tmp_path / "run.jfr", jdk if jdk.version >= 17 else DEBIAN_JDK)
    assert len(metrics.select("gc_process_info")) == 1
    if jdk is DEBIAN_JDK and collector == "g1":
        jdk.tool("jfr", "disassemble", "--max-chunks", 1, "--output", tmp_path, tmp_path / "run.jfr")
        assert figures(report(*sorted(tmp_path.glob("run_*.jfr"), reverse=True))[0]) == figures(metrics)


def test_default_settings_give_pauses_and_name_what_is_missing(tmp_path):
    churn(tmp_path, "g1", 200, 20, "-Xmx64m", "-XX:StartFlightRecording=filename=run.jfr")
    metrics, _ = report(tmp_path / "run.jfr")
    assert pauses(metrics)[0] > 0 and metrics.value("gc_process_info", collector="g1") == 1
    assert {sample.labels["basis"] for sample in metrics.select("gc_mmu_lifetime_ratio")} == {"pauses"}
    assert not metrics.select("gc_allocation_size_bytes_count")
    text = gcmeter("report", "--format=json", tmp_path / "run.jfr").stdout
    assert "jdk.ObjectAllocationInNewTLAB" in text and "Churn" not in text


def test_gzip_and_standard_input_beside_a_log(tmp_path):
    expected = figures(report(ZGC_RECORDING)[0])
    (tmp_path / "packed.log").write_bytes(gzip.compress(ZGC_RECORDING.read_bytes()))
    assert figures(report(tmp_path / "packed.log")[0]) == expected
    with ZGC_RECORDING.open() as recording:
        assert figures(report("-", stdin=recording)[0]) == expected
    both, _ = report(ZGC_RECORDING, FIXTURES / "unified/jdk17-g1.log")
    assert {sample.labels["process"] for sample in both.select("gc_process_info")} == {"jdk25-zgc.jfr", "jdk17-g1.log"}


def test_a_cut_in_the_second_recording_keeps_the_first(tmp_path):
    whole = ZGC_RECORDING.read_bytes()
    (tmp_path / "cut.jfr").write_bytes(whole + whole[:40])
    result = gcmeter("report", "--format=metrics", tmp_path / "cut.jfr")
    assert f"damaged at offset {len(whole) + 40}" in result.stderr
    assert figures(Metrics(result.stdout)) == figures(report(ZGC_RECORDING)[0])
