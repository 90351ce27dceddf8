"""MkDocs hooks that add the pages at the top of the repository to the site, next to those of docs/."""

from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

TOP_PAGES = ("README.md", "CHANGELOG.md", "CITATIONS.md", "LICENSE")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    top = Path(config.config_file_path).parent
    for name in TOP_PAGES:
        files.append(File.generated(config, name, abs_src_path=str(top / name)))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    return markdown.replace("](docs/", "](").replace("](../", "](")
