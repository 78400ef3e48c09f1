"""Starts tests/workloads/jvm/Workload.java on real JVMs. Its commands are listed at the top of that file."""
import functools
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, WORKLOADS, wait_for

COLLECTORS = {
    "serial": ["-XX:+UseSerialGC"],
    "parallel": ["-XX:+UseParallelGC"],
    "cms": ["-XX:+UseConcMarkSweepGC"],
    "g1": ["-XX:+UseG1GC"],
    "zgc": ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"],
    "generational_zgc": ["-XX:+UseZGC", "-XX:+ZGenerational"],  # From 23 on, that is what "zgc" gives.
    "shenandoah": ["-XX:+UseShenandoahGC"],
}


class Jdk:
    def __init__(self, home):
        self.home = Path(home)
        self.java = self.home / "bin/java"

    @functools.cached_property
    def version(self):
        text = subprocess.run([self.java, "-version"], capture_output=True, text=True, check=True).stderr
        return int(re.search(r'version "(?:1\.)?(\d+)', text).group(1))

    def tool(self, name, *arguments):
        """The output of jcmd, jfr and the like."""
        command = [self.home / "bin" / name, "-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout

    def __repr__(self):
        return f"jdk{self.version}"


DEBIAN_JDK = Jdk(next(Path("/usr/lib/jvm").glob("java-17-openjdk-*"), "/usr"))
OTHER_JDKS = [Jdk(home) for home in os.environ.get("GCMETER_TEST_JDKS", "").split(":") if home]


@functools.cache
def classes():
    """The folder of the compiled workload, which any JDK from 8 on can run."""
    source = WORKLOADS / "jvm/Workload.java"
    folder = BUILD / f"jvm-workload-{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}"
    if not folder.exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        draft = tempfile.mkdtemp(dir=BUILD)
        DEBIAN_JDK.tool("javac", "--release", "8", "-d", draft, source)
        os.chmod(draft, 0o755)
        try:
            os.rename(draft, folder)
        except OSError:  # A test beside this one was first.
            shutil.rmtree(draft)
    return folder


def java_command(mode="idle", *, collector="g1", heap="64m", flags=(), jdk=DEBIAN_JDK, class_path=None):
    return [jdk.java, *COLLECTORS[collector], f"-Xms{heap}", f"-Xmx{heap}", "-XX:TieredStopAtLevel=1", *flags,
            "-cp", class_path or classes(), "Workload", *mode.split()]


class Jvm:
    """A running workload, whose process name is "Workload" unless `name` gives another.

    Jvm(lab, "healthy"); Jvm(lab, "full 100", collector="serial", heap="256m");
    Jvm(lab, "stalls", collector="zgc", log=True); then lab.serve(jvm), and jvm.tell("healthy") to recover.
    """

    def __init__(self, lab, mode="idle", *, log=False, name=None, flags=(), prefix=(), wait=True, jdk=DEBIAN_JDK,
                 options=None, **java):
        """`log` turns on a GC log at `log_path`. `prefix` goes before the command; `options` go to Lab.start()."""
        stem = lab.folder / f"jvm-{len(lab.processes)}"
        self.jdk, self.log_path, self.output_path = jdk, stem.with_suffix(".log"), stem.with_suffix(".out")
        if log and jdk is not DEBIAN_JDK and jdk.version == 8:
            flags = [f"-Xloggc:{self.log_path}", "-XX:+PrintGCDetails", "-XX:+PrintGCApplicationStoppedTime", *flags]
        elif log:
            flags = [f"-Xlog:gc*,safepoint:file={self.log_path}", *flags]
        options = {"env": {"GCMETER_PROCESS": name} if name else {}, **(options or {})}
        with self.output_path.open("w") as output:
            self.process = lab.start(*prefix, *java_command(mode, flags=flags, jdk=jdk, **java), stdin=subprocess.PIPE,
                                     stdout=output, stderr=output, **options)
        self.pid = self.process.pid
        self.commands = 1
        if wait:
            self.wait()

    def output(self):
        return self.output_path.read_text(errors="replace")

    def other_output(self):
        """What the JVM printed, as opposed to the workload."""
        return re.sub(r"(?m)^done \w+\n", "", self.output())

    def wait(self):
        """Until it has answered every command."""
        def answered():
            assert self.process.poll() is None, self.output()
            return len(re.findall(r"(?m)^done \w+$", self.output())) >= self.commands

        wait_for(answered, "the workload's answer", timeout=120, period=0.02)

    def tell(self, command, wait=True):
        self.process.stdin.write(f"{command}\n".encode())
        self.process.stdin.flush()
        self.commands += 1
        if wait:
            self.wait()

    def exit(self):
        self.tell("exit", wait=False)
        return self.process.wait(60)

    def jcmd(self, *command):
        return self.jdk.tool("jcmd", self.pid, *command)
