"""What the tests and benchmarks of recorded files share."""
import collections
import subprocess
import tempfile
import time

from harness import GCMETER, ROOT
from jvms import COLLECTORS, DEBIAN_JDK

FIXTURES = ROOT / "tests/recorded"

Run = collections.namedtuple("Run", "output seconds peak_mb")


def timed(*command, **options):
    """Runs a command to its end. GNU time starts it, since a child of Python would inherit Python's peak memory."""
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        output = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", usage.name, *map(str, command)],
                                stdout=subprocess.PIPE, text=True, check=True, **options).stdout
        return Run(output, time.perf_counter() - start, int(usage.read()) / 1024)


def timed_report(path, **options):
    return timed(GCMETER, "report", "--format=metrics", path, **options)


def churn(folder, collector, allocated_mb, live_mb, *flags, jdk=DEBIAN_JDK):
    """Runs Churn.java to its end, in `folder`."""
    if not (folder / "Churn.class").exists():
        DEBIAN_JDK.tool("javac", "--release", "8", "-nowarn", "-d", folder, FIXTURES / "Churn.java")
    command = [jdk.java, *COLLECTORS[collector], "-XX:TieredStopAtLevel=1", *flags, "Churn", allocated_mb, live_mb]
    subprocess.run([str(word) for word in command], cwd=folder, check=True, stdout=subprocess.DEVNULL, timeout=300)
