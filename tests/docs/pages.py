"""The code blocks of the README and the manual, and a way to run their commands."""

import os
import re
import shlex
import subprocess
from pathlib import Path
from string import Template

from tests.support.runs import cli

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
# An example that another test runs says so in a comment just above it.
_BLOCK = r"(?:<!-- Run by (make test-deploy|tests/[\w/]+\.py|benchmarks/)[^>]*-->\n)?```{}\n(.*?)```"


def blocks(page, language, run_by=""):
    return [code for runner, code in re.findall(_BLOCK.format(language), page.read_text(), re.S) if runner == run_by]


def run_commands(script):
    """Run each line in the current folder. cislink's plain commands run in this process, which saves their imports."""
    variables = dict(os.environ)
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(Template(line).safe_substitute(variables), comments=True)
        if len(words) == 1 and "=" in words[0]:
            name, value = words[0].split("=", 1)
            variables[name] = value
        elif words[:1] == ["cislink"] and not re.search(r"[|>*&;]", line):
            status, errors = cli(*words[1:])
            assert status == 0, f"{line}\n{errors[-2000:]}"
        elif words:
            subprocess.run(["bash", "-euc", line], env=variables, check=True)
