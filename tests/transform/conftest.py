import pytest

import assocmem as am
from assocmem import _core


@pytest.fixture
def targets():
    """Switch to each SIMD target in turn, for tests whose expected value is slow to compute."""
    before = am.simd_target()
    yield (_core.use_target(name) for name in am.simd_targets())
    _core.use_target(before)
