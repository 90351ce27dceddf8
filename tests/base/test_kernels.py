"""What many tasks, read-only images and edits ask of the compiled kernels."""

import os
import shutil
import subprocess
import sys

import pytest

from cislink.base.kernel_folders import PACKAGE, classes_of_this_cpu, folder_for

OUTER = """
import json, sys
from cislink.base.jit import kernel
from cislink.inner import scaled

@kernel()
def answer(number):
    return scaled(number) + 1

print(answer(json.loads(sys.argv[1])), "compiled" if answer.stats.cache_misses else "loaded")
"""
INNER = """
from cislink.base.jit import kernel
from cislink.constants import FACTOR

@kernel(inline="always")
def scaled(number):
    return number * FACTOR
"""
SLOW_INDEX = """
import time
from numba.core.caching import IndexDataCacheFile

save = IndexDataCacheFile._save_index
IndexDataCacheFile._save_index = lambda *arguments: (time.sleep(1), save(*arguments))
"""


class Package:
    def __init__(self, folder):
        self.folder = folder / "cislink"
        shutil.copytree(PACKAGE / "base", self.folder / "base", ignore=shutil.ignore_patterns("__pycache__"))
        for name, text in {"__init__": "", "outer": OUTER, "inner": INNER, "constants": "FACTOR = 3"}.items():
            (self.folder / f"{name}.py").write_text(text)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
        self.environment |= {"XDG_CACHE_HOME": str(folder / "home"), "TMPDIR": str(folder)}

    def start(self, number="2", **variables):
        command = [sys.executable, "-B", "-m", "cislink.outer", number]
        environment = self.environment | variables
        return subprocess.Popen(command, cwd=self.folder.parent, env=environment, stdout=subprocess.PIPE, text=True)

    def run(self, number="2", **variables):
        return self.start(number, **variables).communicate()[0].split()


@pytest.fixture
def package(tmp_path):
    return Package(tmp_path)


def test_tasks_that_compile_for_different_types_at_once_each_keep_their_own_code(package):
    # Numba reads its index, picks a free file name and writes both. The pause makes the tasks meet in between.
    (package.folder / "__init__.py").write_text(SLOW_INDEX)
    answers = {"2": "7", "0.5": "2.5"}
    for task, answer in zip([package.start(number) for number in answers], answers.values()):
        assert task.communicate()[0].split() == [answer, "compiled"]
    assert [package.run(number) for number in answers] == [[answer, "loaded"] for answer in answers.values()]


def test_a_constant_changed_two_imports_away_is_noticed(package):
    assert package.run()[0] == "7"
    (package.folder / "constants.py").write_text("FACTOR = 5")
    assert package.run()[0] == "11"


def test_prebuilt_kernels_serve_where_neither_the_package_nor_the_home_can_be_written(package, tmp_path):
    if not classes_of_this_cpu():
        pytest.skip("this processor is older than every class")
    cpu = classes_of_this_cpu()[-1]
    prebuilt = package.folder / "__pycache__/prebuilt" / cpu
    package.run(NUMBA_CPU_NAME=cpu, NUMBA_CPU_FEATURES="", NUMBA_CACHE_DIR=str(prebuilt))
    # Root may write anywhere, except in a folder that is a file.
    (package.folder / "__pycache__/kernels").touch()
    (tmp_path / "home").touch()
    assert package.run() == ["7", "loaded"]
    assert package.run("0.5") == ["2.5", "compiled"]
    assert len(list(prebuilt.rglob("*.nbc"))) == 1


def test_a_module_that_moves_to_another_package_gets_a_new_folder(tmp_path):
    modules = [tmp_path / place / "sums.py" for place in ("old", "new")]
    for module in modules:
        module.parent.mkdir()
        module.write_text(INNER)
    assert folder_for(modules[0]) != folder_for(modules[1])
