"""What --help shows."""

import pytest
from typer.testing import CliRunner

from cislink.cli.main import app


def shown(*command):
    return " ".join(CliRunner().invoke(app, [*command, "--help"]).output.split())


def test_the_list_of_commands_has_whole_sentences():
    commands = shown().partition("Commands:")[2]
    assert "to try cislink on." in commands
    assert "..." not in commands


@pytest.mark.parametrize("option", ["--eqtls PATH", "--tissue TEXT", "--top N", "--min-probability N", "--outdir PATH"])
def test_values_are_not_named_by_python_types(option):
    assert option in shown("benchmark", "eqtl")
