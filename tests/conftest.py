import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import assocmem as am
from assocmem import _core

os.environ["MPLBACKEND"] = "Agg"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=am.simd_targets())
def target(request):
    """Run the test on each SIMD target that this CPU has."""
    before = am.simd_target()
    _core.use_target(request.param)
    yield request.param
    _core.use_target(before)


@pytest.fixture
def set_threads():
    """Give the test `set_num_threads`, and undo its effect afterwards."""
    before = am.get_num_threads()
    yield am.set_num_threads
    am.set_num_threads(before)
