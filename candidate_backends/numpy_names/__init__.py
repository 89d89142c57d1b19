"""PyTorch's ops in NumPy's and SciPy's API, for all frameworks that share it.

An op that they could only compose is left out, and so is a gap: an adapter does not compute.
"""

from __future__ import annotations

import re

from ..spelling import AllNames, Spelling
from . import elementwise, linear, padding, reductions, shapes


def numpy_names(np: str, scipy: str) -> AllNames:
    """`np` and `scipy` are what the framework calls its counterparts of these modules.

    It may lack any of their functions, which the call finds out.
    """
    modules = {"np": np, "scipy": scipy}

    def renamed(text: str) -> str:
        return re.sub(r"\b(np|scipy)(?=\.)", lambda module: modules[module[0]], text)

    def own(spelling: Spelling) -> Spelling:
        listed = spelling.arguments
        listed = renamed(listed) if isinstance(listed, str) else listed
        return spelling._replace(path=renamed(spelling.path), arguments=listed)

    return AllNames(
        (name, own(line) if isinstance(line, Spelling) else [own(each) for each in line])
        for family in (elementwise, linear, padding, reductions, shapes)
        for name, line in family.NAMES.items()
    )
