import signal
import threading
from typing import NamedTuple

import numpy as np
import pytest

from graphpred.compiled import entry


class Pair(NamedTuple):
    sums: np.ndarray
    zeros: np.ndarray


@entry
def slow_pair(steps: int) -> Pair:
    sums = np.zeros(3)
    for step in range(steps):
        sums[step % 3] += np.sin(step)
    return Pair(sums, np.zeros(1))


def test_ctrl_c_during_a_compiled_call_is_an_ordinary_interrupt():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    slow_pair(1)
    timer = threading.Timer(0.02, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        slow_pair(10**7)
        timer.join()
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
