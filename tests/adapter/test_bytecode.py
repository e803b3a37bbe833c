"""The cache of compiled modules."""

import signal

from pawl_adapter import bytecode


def test_compiling_uses_none_of_a_busy_limit():
    def left():
        return signal.getitimer(signal.ITIMER_PROF)[0]

    signal.setitimer(signal.ITIMER_PROF, 100)
    try:
        assert bytecode.derive_once(b"", "module.py", b"", left) == 0
        assert left() > 0
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
