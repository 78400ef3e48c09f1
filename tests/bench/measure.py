"""What the benchmarks share: running contenders in turn, and printing ratios with their spread."""
import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import ROOT, Lab

QUICK = "--quick" in sys.argv


def alternate(contenders, rounds):
    """Calls each of {name: function} once a round, so that all meet the same noise. Returns {name: results}."""
    results = {name: [] for name in contenders}
    for number in range(rounds):
        for name in (reversed(contenders) if number % 2 else contenders):
            results[name].append(contenders[name]())
    return results


def figure(value, digits=3):
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:#.{digits}g}"


def ratio(these, those, digits=3):
    """The median of the rounds' ratios, and their quartiles."""
    ratios = [this / that for this, that in zip(these, those)]
    low, middle, high = statistics.quantiles(ratios * 2 if len(ratios) == 1 else ratios, n=4, method="inclusive")
    return f"{figure(middle, digits)}x ({figure(low, digits)}-{figure(high, digits)})"


def median(values):
    return figure(statistics.median(values))


def table(title, rows):
    """Prints Markdown; the first row is the heading."""
    rows = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    print(f"\n{title}\n")
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |", flush=True)


def setup(command):
    """Runs a function of scripts/lib/setup.sh."""
    subprocess.run(["bash", "-ec", f'source "$0"; {command}', ROOT / "scripts/lib/setup.sh"], check=True)


def cpu_seconds(pid):
    """Of a live process, to the nanosecond."""
    return time.clock_gettime(~pid << 3 | 2)  # The id that clock_getcpuclockid() gives.


@contextlib.contextmanager
def laboratory():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Lab(Path(folder))) as lab:
        yield lab
