"""The report in headless Chromium."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def opened(browser, path, width=1200):
    """The page once it is drawn. It must log nothing, throw nothing and request nothing but itself."""
    faults = []
    with browser.new_context(offline=True, viewport={"width": width, "height": 900}) as context:
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on(
            "request", lambda sent: sent.url.startswith((path.as_uri(), "data:", "blob:")) or faults.append(sent.url)
        )
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        yield page
    assert not faults


def drawn(page):
    page.wait_for_selector("#locus[aria-busy=false]")


def search(page, gene):
    page.fill("#gene", gene)
    page.press("#gene", "Enter")
    page.wait_for_selector("#locus[aria-busy=false]", state="attached")


def rows(page, place):
    """The texts of a table's body."""
    return page.eval_on_selector_all(f"{place} tbody tr", "rows => rows.map(r => [...r.cells].map(c => c.textContent))")


def saved(page, place):
    """The name and rows of the file that a table's button saves."""
    with page.expect_download() as download:
        page.locator(f"{place} button.save").click()
    lines = Path(download.value.path()).read_text(encoding="utf-8").splitlines()
    return download.value.suggested_filename, [line.split("\t") for line in lines]


def arcs_by_lane(page):
    """The place and score of each arc."""
    script = "lanes => lanes.map(lane => [...lane.querySelectorAll('.arc')].map(arc => arc.textContent))"
    return [
        sorted(arc.partition(", strength")[0] for arc in lane) for lane in page.eval_on_selector_all(".lane", script)
    ]
