import numpy as np
import pytest


@pytest.fixture(autouse=True)
def quiet_floating_point():
    """Generators and the reference make infinities and NaNs on purpose."""
    with np.errstate(all="ignore"):
        yield


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.name in ("test_guides.py", "test_graph_mode.py"):
            item.add_marker(pytest.mark.slow)
