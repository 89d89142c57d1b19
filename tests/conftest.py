import numpy as np
import pytest


@pytest.fixture(autouse=True)
def quiet_floating_point():
    """Generators and the reference make infinities and NaNs on purpose."""
    with np.errstate(all="ignore"):
        yield
