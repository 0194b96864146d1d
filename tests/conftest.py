from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import DATA

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data() -> Path:
    """The folder of real corpora."""
    if not DATA.is_dir():
        pytest.skip(f"no real corpora in {DATA}: set MERGELAB_DATA")
    return DATA
