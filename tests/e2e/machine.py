"""Runs pawl as on a machine whose kernel or container forbids some things, and as a user who is not root."""

import ctypes
import errno
import os
import platform
import struct

NOBODY = 65534
UNSHARE = {"x86_64": 272, "aarch64": 97}[platform.machine()]
LANDLOCK_CREATE_RULESET = 444
FORBIDDEN_CALLS = {"mounts": [], "landlock": [UNSHARE], "none": [UNSHARE, LANDLOCK_CREATE_RULESET]}


def forbid(calls):
    """Installs a seccomp filter, as a container does."""
    load_number, jump_if_equal, give, fail, allow = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000
    steps = [(load_number, 0, 0, 0)]
    for number in calls:
        steps += [(jump_if_equal, 0, 1, number), (give, 0, 0, fail | errno.EPERM)]
    steps.append((give, 0, 0, allow))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    no_new_privileges, set_seccomp, as_filter = 38, 22, 2
    prctl, zero = ctypes.CDLL(None).prctl, ctypes.c_ulong(0)
    assert prctl(no_new_privileges, ctypes.c_ulong(1), zero, zero, zero) == 0
    assert prctl(set_seccomp, ctypes.c_ulong(as_filter), program) == 0


def machine(enforcement, as_nobody=False):
    """A preexec_fn."""
    def enter():
        forbid(FORBIDDEN_CALLS[enforcement])
        if as_nobody:
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
    return enter
