"""Projects outside the checkout, against the installed package and against a git URL."""
import os
import re
import shutil
import subprocess
import sys

import pytest

from harness import BUILD, ROOT, WORKLOADS, Metrics, gcmeter, request
from instrumented import PIPES

CONSUMER = WORKLOADS / "consumer"
LANGUAGES = {"C": ["cc", "-std=c11", CONSUMER / "every_call.c"],
             "CXX": ["c++", "-std=c++17", CONSUMER / "every_call.cc"]}
each_language = pytest.mark.parametrize("language", LANGUAGES)


def output(*command, **options):
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def prefix(tmp_path):
    output("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    return tmp_path / "prefix"


def build_consumer(lab, language, *settings):
    source = shutil.copytree(CONSUMER, lab.folder / "consumer")
    (source / "CMakeLists.txt.in").replace(source / "CMakeLists.txt")
    output("cmake", "-S", source, "-B", source / "build", "-GNinja", f"-DLANGUAGE={language}", *settings)
    output("cmake", "--build", source / "build")
    return source / "build"


def assert_records(lab, program, **options):
    process = lab.start(program, **PIPES, **options)
    assert process.stdout.readline() == "recorded\n"
    metrics = Metrics(gcmeter("report", "--format=metrics", "--pid", process.pid).stdout)
    assert (metrics.value("gc_allocated_bytes_total"), metrics.sum("gc_collections_total")) == (1024, 1)


def needed(program):
    return set(re.findall(r"NEEDED.*\[(lib.*)\]", output("readelf", "-d", program)))


@each_language
def test_find_package(lab, prefix, language):
    build = build_consumer(lab, language, f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_records(lab, build / "with_gcmeter")
    assert_records(lab, build / "with_static")
    if language == "C":
        assert needed(build / "with_static") == needed(next(prefix.glob("lib*/**/libgcmeter.so"))) == {"libc.so.6"}

    # The kernel reads the last rseq descriptor when it next preempts the thread, so that must outlive dlclose().
    output(sys.executable, "-c", f"""
import ctypes, _ctypes, time
plugin = ctypes.CDLL("{build}/libplugin.so")
plugin.record()
_ctypes.dlclose(plugin._handle)
end = time.monotonic() + 0.2
while time.monotonic() < end: pass
assert "libplugin" in open("/proc/self/maps").read()""")

    serving = lab.exporter(build / ("serving" if language == "C" else "adapter"), "127.0.0.1:0", **PIPES)
    assert re.search(r"\ngc_allocated_bytes_total\{.*\} 1024\n", request(f"{serving.url}/metrics")[2].decode())
    if language == "C":
        second = subprocess.run([build / "serving", serving.address], capture_output=True, text=True)
        assert second.returncode == 1 and "Address already in use" in second.stderr
    serving.process.stdin.close()
    assert serving.process.wait(30) == 0


@each_language
def test_pkg_config(lab, prefix, language):
    folder = next(prefix.glob("lib*/**/pkgconfig"))
    flags = output("pkg-config", "--cflags", "--libs", "gcmeter", env={**os.environ, "PKG_CONFIG_PATH": str(folder)})
    assert "-z,nodelete" in flags
    output(*LANGUAGES[language], "-o", lab.folder / "program", *flags.split())
    assert_records(lab, lab.folder / "program", env={"LD_LIBRARY_PATH": folder.parent})


@each_language
def test_fetch_content_needs_none_of_the_exporters_dependencies(lab, language):
    origin = lab.folder / "origin"
    for part in ("instrumentation", "cmake"):
        shutil.copytree(ROOT / part, origin / part)
    shutil.copy(ROOT / "CMakeLists.txt", origin)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "Copy the library"]):
        output(*git, *command)
    nothing_to_find = [f"-DCMAKE_FIND_ROOT_PATH={origin}"] + [
        f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("PACKAGE", "LIBRARY", "INCLUDE")]
    build = build_consumer(lab, language, f"-DGIT_URL=file://{origin}", *nothing_to_find)
    assert_records(lab, build / "with_gcmeter")
    assert_records(lab, build / "with_static")


@each_language
def test_disabled_calls_compile_to_nothing(lab, language):
    header = (ROOT / "instrumentation/include/gcmeter/gcmeter.h").read_text()
    declared = set(re.findall(r"^GCMETER_(?:API|INLINE) .*?(gcmeter_\w+)\(", header, re.MULTILINE))
    assert len(declared) > 50 and declared <= set(re.findall(r"gcmeter_\w+", (CONSUMER / "every_call.c").read_text()))

    def size_of_record(*command):
        output(*command, "-O2", "-Wall", "-Wextra", "-Werror", "-DGCMETER_DISABLE", f"-I{ROOT}/instrumentation/include",
               "-o", lab.folder / "program")
        symbols = output("nm", "--print-size", lab.folder / "program")
        assert "gcmeter" not in symbols
        return re.search(r" (\w+) T record\n", symbols).group(1)

    (lab.folder / "empty.c").write_text("void record(void) {} int main(void) { return 0; }")
    assert size_of_record(*LANGUAGES[language]) == size_of_record("cc", lab.folder / "empty.c")
