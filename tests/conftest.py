import os
from pathlib import Path

import pytest
from hypothesis import settings

from cislink.base.threads import limit_library_threads

# As the command line does. Idle BLAS threads spin, and would starve the tests that run beside them.
limit_library_threads(2)

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

# No test may reach the real address of the reference files.
os.environ["CISLINK_REFERENCE_URL"] = "http://127.0.0.1:9/"

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_make_parametrize_id(val):
    """Compressed bytes hold the time, and parallel workers must give a test the same name."""
    return "bytes" if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and peers' answers beside the checkout."""
    if not SHARED.is_dir():
        if os.environ.get("CI"):
            pytest.fail(f"CI needs {SHARED}")
        pytest.skip("the real data and the peers' answers (../shared) are not beside the checkout")
    return SHARED


@pytest.fixture
def write(tmp_path):
    """Save text or bytes exactly as given, and return the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """The folder that `cislink simulate` writes."""
    from cislink.simulate.dataset import write_dataset

    folder = tmp_path_factory.mktemp("simulated")
    write_dataset(folder)
    return folder
