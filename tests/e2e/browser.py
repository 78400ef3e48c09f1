"""Headless Chromium, and readers for what the status page shows."""
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness import wait_for

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
UNITS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600,
         "B": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def quantity(text):
    """"1.5 ms" gives 0.0015, and "99.5%" 0.995."""
    if text.endswith("%"):
        return float(text[:-1]) / 100
    number, _, unit = text.replace(",", "").partition(" ")
    return float(number) * (UNITS[unit] if unit else 1)


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        options.ignore_local_proxy_environment_variables()
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)

    def open(self, url, width=1280, height=1000, scheme="light", scale=1):
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.driver.get(url)
        wait_for(lambda: self.text("#state"), "the page's data")

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        """What is visible of it. Read in one step, since a live page replaces its elements."""
        return self.evaluate("[...document.querySelectorAll(arguments[0])].filter(node => node.checkVisibility())"
                             ".map(node => node.innerText).join('\\n')", selector)

    def rows(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0] + ' tbody tr')]"
                             ".map(row => [...row.cells].map(cell => cell.innerText))", selector)

    def figures(self):
        """The value and note of each tile, by name."""
        tiles = self.evaluate("[...document.querySelectorAll('#figures .card')]"
                              ".map(tile => [...tile.children].map(part => part.innerText))")
        return {name: (value, note) for name, value, note in tiles}

    def view(self):
        """The stretch of time in each visible chart of the timeline, which must be the same."""
        ranges = self.evaluate("[...document.querySelectorAll('.lane')].filter(lane => lane.checkVisibility())"
                               ".map(lane => charts.get(lane).xAxisRange())")
        assert len(ranges) > 1 and all(other == ranges[0] for other in ranges), ranges
        return ranges[0]

    def console(self):
        """Messages since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
