"""The manual as the web site that MkDocs builds."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup, SoupStrainer

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Strict mode fails on a broken link or anchor, and on a page that the navigation lacks."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return folder


def test_the_search_covers_every_page(site):
    entries = json.loads((site / "search/search_index.json").read_text())["docs"]
    pages = {f"{page.stem}/" for page in (ROOT / "docs").glob("*.md")} | {"", "CHANGELOG/", "CITATIONS/"}
    assert {entry["location"].partition("#")[0] for entry in entries} == pages


def test_the_site_loads_nothing_from_other_hosts(site):
    loaded = []
    for page in site.rglob("*.html"):
        tags = BeautifulSoup(page.read_text(), "html.parser", parse_only=SoupStrainer(["script", "link", "img"]))
        loaded += [tag.get("src", tag.get("href", "")) for tag in tags.find_all()]
    for style in site.rglob("*.css"):
        loaded += re.findall(r"""(?:url\(|@import\s*)['"]?([^'")]*)""", style.read_text())
    assert any(url.endswith(".js") for url in loaded)
    assert [url for url in loaded if re.match("(https?:)?//", url)] == []
