"""The status page and the HTML report, in headless Chromium."""
import base64
import json
import os
import signal

import pytest
from pytest import approx
from selenium.webdriver import ActionChains, Keys

from browser import Browser, quantity
from harness import WORKLOADS, Metrics, gcmeter, request, wait_for
from jvms import Jvm
from made_up_logs import write_log, write_million_pauses

HOSTILE = "<img src=x onerror=alert(1)><!--<script>&amp;\"'"
THREE_DIGITS = 0.005


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium, lab):
    """Asks for `lab`, so that the page is closed before its server."""
    chromium.console()
    yield chromium
    chromium.driver.get("about:blank")
    assert chromium.console() == []


def html_report(*logs):
    result = gcmeter("report", "--format=html", *logs)
    assert result.returncode == 0, result.stderr
    path = logs[0].parent / "report.html"
    path.write_text(result.stdout)
    return path


def assert_page_equals(browser, metrics, mmu_metric):
    figures = browser.figures()
    value, note = figures["Time paused"]
    assert note == f"in {metrics.sum('gc_pause_duration_seconds_count'):,.0f} pauses"
    assert quantity(value) == approx(metrics.sum("gc_pause_duration_seconds_sum"), rel=THREE_DIGITS)
    heap = metrics.value("gc_heap_at_phase_bytes", at="after_gc", stat="used", generation="all")
    assert quantity(figures["Heap after GC"][0]) == approx(heap, rel=THREE_DIGITS)
    assert quantity(figures["Longest pause"][0]) == approx(metrics.value("gc_pause_max_seconds"), rel=THREE_DIGITS)

    windows = {window.replace(" ", ""): ratios for window, *ratios in browser.rows("#worst-windows")}
    assert metrics.select(mmu_metric)
    for sample in metrics.select(mmu_metric):
        shown = windows[sample.labels["window"]][["pauses", "all"].index(sample.labels["basis"])]
        assert quantity(shown) == approx(sample.value, abs=0.001), sample

    sizes = {kind: quantity(count) for kind, count, *_ in browser.rows("#size")}
    assert sizes == {sample.labels["request_type"]: sample.value
                     for sample in metrics.select("gc_allocation_size_bytes_count") if sample.value}


def assert_zooming_works(browser):
    def length():
        begin, end = browser.view()
        return end - begin

    whole = length()
    lane = browser.find(".lane[data-lane=pause]")
    ActionChains(browser.driver).move_to_element(lane).click_and_hold().move_by_offset(200, 0).release().perform()
    assert 0.1 * whole < length() < 0.3 * whole

    dragged = browser.view()
    browser.find("#lanes").send_keys("+", Keys.ARROW_LEFT)
    assert length() == approx((dragged[1] - dragged[0]) / 2, rel=0.01)
    assert sum(browser.view()) < sum(dragged)

    ActionChains(browser.driver).double_click(lane).perform()
    assert length() == approx(whole)

    browser.find("#longest a").send_keys(Keys.ENTER)
    wait_for(lambda: length() != approx(whole), "the link to zoom")
    began, longest, *_ = browser.rows("#longest")[0]
    assert [began, longest, "pause"] in [row[:3] for row in browser.rows("#in-view")]

    zoomed = browser.view()
    browser.find("#worst-windows tbody tr:nth-child(6) a").click()
    wait_for(lambda: browser.view() != zoomed, "the worst window's link to zoom")
    assert length() == approx(0.2, abs=1e-4)  # 100 ms, and half of that on either side.


def test_live_jvm_shows_the_figures_of_metrics_and_zooms(lab, browser):
    jvm = Jvm(lab, "healthy 200", log=True)
    exporter = lab.serve(jvm, flags=["--mmu.horizon=1h"])
    exporter.scrape_until(lambda metrics: metrics.select("gc_mmu_ratio", window="1s", basis="all"))
    browser.open(exporter.url)
    assert "g1" in browser.text("#heading")
    before = browser.figures()["Time paused"]
    wait_for(lambda: browser.figures()["Time paused"] != before, "the page to update itself")

    # Only an exited process holds still for the comparison.
    jvm.exit()
    metrics = exporter.scrape_until(lambda metrics: metrics.value("gc_process_up") == 0)
    wait_for(lambda: "exited" in browser.text("#heading"))
    browser.find("#freeze").click()
    assert_page_equals(browser, metrics, "gc_mmu_ratio")
    assert "evacuate_collection_set" in browser.text("#longest")
    assert_zooming_works(browser)


def test_guile_shows_the_figures_of_metrics_and_its_name_as_text(lab, browser):
    runner = lab.run("guile-3.0", "--no-auto-compile", WORKLOADS / "churn.scm", env={"GCMETER_PROCESS": HOSTILE})
    pid = int(wait_for(lambda: runner.scrape().select("gc_process_up"))[0].labels["pid"])
    exporter = lab.serve(pid, flags=["--mmu.horizon=1h"])
    exporter.scrape_until(lambda metrics: metrics.select("gc_mmu_ratio", window="1s")
                          and metrics.sum("gc_pause_duration_seconds_count") > 10)
    os.kill(pid, signal.SIGKILL)
    metrics = exporter.scrape_until(lambda metrics: metrics.value("gc_process_up") == 0)

    browser.open(exporter.url)
    assert_page_equals(browser, metrics, "gc_mmu_ratio")
    assert browser.rows("#size") and browser.rows("#latency") and browser.rows("#history")
    assert browser.text("#crumb") == HOSTILE and browser.evaluate("document.images.length") == 0


def test_list_puts_the_paused_first_and_says_what_is_missing(lab, browser):
    calm = Jvm(lab, "healthy", name="calm", log=True)
    stuck = Jvm(lab, "full 40", name="stuck", collector="serial", heap="128m")
    exporter = lab.serve(calm, stuck)

    def stop_within_a_pause():
        stuck.process.send_signal(signal.SIGCONT)
        exporter.scrape_until(lambda metrics: metrics.value("gc_pause_in_progress_seconds", process="stuck"))
        stuck.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, stuck.pid, os.WSTOPPED)
        return exporter.scrape().value("gc_pause_in_progress_seconds", process="stuck")

    wait_for(stop_within_a_pause, "a pause")
    exporter.scrape_until(lambda metrics: metrics.value("gc_pause_in_progress_seconds", process="stuck") > 1
                          and metrics.select("gc_process_up", process="calm"))
    browser.open(exporter.url)
    wait_for(lambda: [row[1] for row in browser.rows("#processes")] == [str(stuck.pid), str(calm.pid)], "the order")
    first = browser.rows("#processes")[0]
    assert "paused now" in first[0] and "partly measured" in first[0] and first[3] == "serial"

    browser.find("#freeze").click()
    browser.find("#processes a").send_keys(Keys.ENTER)
    wait_for(lambda: "In a GC pause for" in browser.text("#paused"), "the banner")
    assert "--jvm.attach" in browser.text("#gaps")


def test_page_without_a_process_says_how_to_get_one_and_notices_when_gcmeter_goes(lab, browser):
    exporter = lab.serve(lab.start("sleep", "600"))
    browser.open(exporter.url)
    assert "gcmeter run --" in browser.text("main") and "gcmeter doctor" in browser.text("main")
    exporter.stop()
    wait_for(lambda: "gcmeter does not answer" in browser.text("#state"))
    browser.driver.get("about:blank")
    assert all("net::ERR_" in message for message in browser.console())


def test_page_and_its_json_need_the_token_which_a_browser_gives_as_a_password(lab, browser):
    (lab.folder / "token").write_text("open-sesame\n")
    exporter = lab.serve(lab.start("sleep", "600"), flags=[f"--web.bearer-token-file={lab.folder}/token"])
    for path in "/", "/api/processes":
        assert request(exporter.url + path)[0] == 401
        assert request(exporter.url + path, {"Authorization": f"Basic {base64.b64encode(b'me:no').decode()}"})[0] == 401
    policy = request(exporter.url, {"Authorization": "Bearer open-sesame"})[1]["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    browser.open(f"http://anyone:open-sesame@{exporter.address}/")
    assert "live" in browser.text("#state")


def test_report_of_a_recorded_log_is_one_file_that_equals_the_other_formats(lab, browser):
    jvm = Jvm(lab, "allocate 600", log=True)
    jvm.tell("full 20")
    wait_for(lambda: jvm.log_path.read_text().count("Pause Full") > 10)
    jvm.exit()
    log = jvm.log_path.rename(lab.folder / HOSTILE)
    report = html_report(log)

    browser.open(report.as_uri())
    metrics = Metrics(gcmeter("report", "--format=metrics", "--mmu.horizon=1h", log).stdout)
    assert_page_equals(browser, metrics, "gc_mmu_lifetime_ratio")
    assert_zooming_works(browser)
    data = json.loads(gcmeter("report", "--format=json", log).stdout)
    assert json.loads(browser.evaluate("document.getElementById('report').textContent")) == data
    assert browser.text("#crumb") == HOSTILE and browser.evaluate("document.images.length") == 0
    assert browser.evaluate("performance.getEntriesByType('resource').length") == 0
    assert "Permission is hereby granted" in browser.evaluate("document.querySelector('footer').textContent")

    text = gcmeter("report", log).stdout
    for finding in data["processes"][0]["findings"]:
        assert finding["headline"] in browser.text("#findings") and finding["headline"] in text

    browser.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert browser.evaluate("window.ran") is None and "Content Security Policy" in browser.console()[0]


def test_report_fits_a_phone_in_the_dark_and_shows_findings(lab, browser):
    leak = [(second, second, 700 if second == 30 else 5, "Full (System.gc())", 20 + second) for second in range(1, 100)]
    report = html_report(write_log(lab.folder / "gc.log", leak))
    browser.open(report.as_uri(), width=360, height=740, scheme="dark")
    assert browser.evaluate("document.documentElement.scrollWidth") <= 360
    assert browser.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 24)"
    assert browser.figures()["MMU 1 s"][0] == "30.0%"  # The 700 ms pause; no second holds more.
    assert "Heap after GC is rising" in browser.text("#findings")
    assert "Heap after GC is rising" in gcmeter("report", lab.folder / "gc.log").stdout


def test_report_of_two_runs_lists_both(lab, browser):
    runs = [write_log(lab.folder / f"{length}.log", [(second, second, length) for second in range(1, 30)]).read_text()
            for length in (5, 300)]
    (lab.folder / "gc.log").write_text("".join(runs))
    browser.open(html_report(lab.folder / "gc.log").as_uri())
    assert [row[6] for row in browser.rows("#processes")] == ["300 ms", "5 ms"]
    browser.find("#processes a").click()
    wait_for(lambda: browser.text("#figures"))
    assert browser.figures()["Longest pause"][0] == "300 ms"
    browser.driver.back()
    wait_for(lambda: browser.text("#processes"), "the list")


@pytest.mark.slow
def test_report_of_a_million_pauses_is_small_and_keeps_the_worst_exact(lab, browser):
    worst = write_million_pauses(lab.folder / "gc.log")
    report = html_report(lab.folder / "gc.log")
    assert report.stat().st_size < 5_000_000
    browser.open(report.as_uri())
    assert browser.figures()["Time paused"][1] == "in 1,000,000 pauses"
    assert [(int(row[4]), row[1]) for row in browser.rows("#longest")[:10]] == [(i, f"{ms} ms") for i, ms in worst]
    browser.find("#longest a").click()
    wait_for(lambda: browser.rows("#in-view"))
    assert browser.rows("#in-view")[0][1] == "901 ms"
