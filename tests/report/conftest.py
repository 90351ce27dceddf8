import pytest

from cislink.report.page import write_report
from tests.support.browser import chromium, opened


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    def report_of(results, width=1200):
        write_report(results, tmp_path / "report.html")
        return opened(browser, tmp_path / "report.html", width)

    return report_of
