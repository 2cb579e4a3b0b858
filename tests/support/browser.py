"""Starts a browser that can reach nothing but loopback."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, expect, sync_playwright

expect.set_options(timeout=30_000)
# Chromium would otherwise look for its makers' services.
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic",
           "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]  # fmt: skip


@contextmanager
def open_browser() -> Iterator[Browser]:
    """It is Chromium, unless $FIREFOX names Firefox."""
    with sync_playwright() as playwright:
        if firefox := os.environ.get("FIREFOX"):
            offline: dict[str, str | float | bool] = {"network.dns.disabled": True}
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=firefox, firefox_user_prefs=offline)
        else:
            chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
            yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
