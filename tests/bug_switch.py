"""Which bugs are on: those in the variable BUG, or else in the file $BUG_FILE.

The file is read at each call, so that many tests can share a worker and its import of torch.
"""

import os
from pathlib import Path


class _Switch:
    def __str__(self):
        if "BUG" in os.environ or "BUG_FILE" not in os.environ:
            return os.environ.get("BUG", "")
        return Path(os.environ["BUG_FILE"]).read_text()

    def __contains__(self, name):
        return name in str(self)


BUG = _Switch()
