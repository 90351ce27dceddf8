import os
import pty
import subprocess
import sys

import pytest
import typer

from cislink.cli.main import app
from tests.support.runs import CISLINK, process


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if hasattr(command, "commands") else [((*path, name), command)]


@pytest.mark.parametrize(("path", "command"), list(commands(typer.main.get_command(app))))
def test_every_command_has_an_example_in_its_help(path, command):
    assert f"cislink {' '.join(path)} " in command.help


@pytest.mark.parametrize(
    ("path", "command"), [entry for entry in commands(typer.main.get_command(app)) if "stare" not in entry[0][0]]
)
def test_an_option_with_one_value_is_refused_if_repeated(path, command):
    options = [option for option in command.params if option.opts[0].startswith("-") and not option.is_flag]
    for option in (option for option in options if not option.multiple):
        with pytest.raises(Exception, match="is given 2 times"):
            command.make_context(path[-1], [option.opts[0], "1", option.opts[-1], "2"])


def test_stares_flags_may_repeat_as_in_stare(capsys):
    command = typer.main.get_command(app).commands["stare-abc"]
    given = command.make_context("stare-abc", ["-a", "a", "-b", "b", "-o", "o", "-t", "0.1", "-t", "0.2"]).params
    assert (given["cutoff"], "The last one counts" in capsys.readouterr().err) == ("0.2", True)


def test_a_repeated_list_option_keeps_every_value():
    command = typer.main.get_command(app).commands["run"]
    given = command.make_context("run", ["--export", "abc", "--export", "tracks"]).params
    assert list(given["export"]) == ["abc", "tracks"]


def test_help_loads_no_numerical_library():
    code = "import sys, cislink.cli.main; print(sorted({'numpy', 'polars', 'pandas', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_an_unknown_option_is_refused_with_the_nearest():
    done = process("run", "--treshold", "1")
    assert (done.returncode, "--threshold" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_a_log_gets_plain_lines_and_a_terminal_a_bar(simulated, tmp_path):
    arguments = [
        "run",
        "--regions",
        simulated / "regions.bed",
        "--annotation",
        simulated / "genes.gtf",
        "--outdir",
        tmp_path,
    ]
    log = process(*arguments).stderr
    assert "\x1b" not in log
    assert "] merge\n" in log
    assert log.endswith(f"The results are in {tmp_path}; start with report.html.\n")

    ours, theirs = pty.openpty()
    with subprocess.Popen([CISLINK, *arguments], stderr=theirs, env=os.environ | {"TERM": "xterm"}):
        screen = b""
        while b"The results are in" not in screen and b"Error" not in screen:
            screen += os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert "━" in screen.decode(errors="replace")
    assert b"] merge" not in screen
