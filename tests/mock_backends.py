"""torch, misbehaving in the way that $MISBEHAVIOUR names."""

import os
import sys
import threading
import time

import torch

HOW = os.environ["MISBEHAVIOUR"]
MARKUP = '=1+1 </script><img src=x onerror="document.title=1"> """ \\ \x1b[31m {{ 7*7 }} \udcff'

if HOW == "dies on import":
    os.abort()
if HOW == "threaded crash":
    # With a second thread, a worker cannot be forked, and must be started anew.
    threading.Thread(target=time.sleep, args=(600,), daemon=True).start()

_slept = []


def __getattr__(name):
    if name == "__path__" or (HOW == "absent" and name == "vstack"):
        raise AttributeError(name)
    return _vstack if name == "vstack" else getattr(torch, name)


def _vstack(tensors, **keywords):
    result = torch.vstack(tensors, **keywords)
    if HOW == "noisy":
        print("x" * 200_000, flush=True)
    elif HOW == "slow once" and not _slept:
        _slept.append(time.sleep(2.6))
    elif result.shape[-1] == 65537 and HOW == "hang":
        while True:
            pass
    elif result.shape[-1] > 300 and HOW in ("crash", "threaded crash"):
        os.abort()
    elif result.shape[-1] > 300 and HOW == "exit":
        sys.exit(0)
    elif result.shape[-1] > 300 and HOW == "markup":
        raise RuntimeError(MARKUP)
    return result
