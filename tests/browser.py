"""Headless Chromium."""

import os
import shutil
import tempfile
from contextlib import contextmanager

from selenium import webdriver

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --window-size=1400,1000"
)
PROGRAM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
ABSENT = "" if PROGRAM and DRIVER else "chromium and chromedriver are not on PATH: `make browser`"


@contextmanager
def chromium():
    if ABSENT:
        raise FileNotFoundError(ABSENT)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        options = webdriver.ChromeOptions()
        options.binary_location = PROGRAM
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in (*FLAGS.split(), f"--user-data-dir={profile}", *as_root):
            options.add_argument(flag)
        # With the driver's path given, selenium downloads nothing.
        with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as browser:
            yield browser


def prefer(browser, scheme):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


def resize(browser, width, height):
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
