"""The Linux calls by which a process gives up rights for good."""

import ctypes
import functools
import os
import struct

from deerflow_nb.sandbox.local.plan import Filter, Ruleset

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446  # the same on every architecture
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER, _PR_SET_NO_NEW_PRIVS = 1, 36, 38
_CAPABILITIES_VERSION_3 = 0x20080522
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_O_PATH = 0o10000000


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(_libc(), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}{arguments[:1]}: {os.strerror(ctypes.get_errno())}")
    return result


def landlock_abi() -> int:
    """Zero where there is no Landlock."""
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def adopt_orphans() -> None:
    _call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent() -> None:
    _call("prctl", _PR_SET_PDEATHSIG, 9, 0, 0, 0)


def apply_ruleset(ruleset: Ruleset) -> None:
    attributes = struct.pack("QQQ", ruleset["handled"], 0, ruleset["scoped"])
    rules = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, rights in ruleset["rights"].items():
        descriptor = os.open(path, _O_PATH)
        _call("syscall", _ADD_RULE, rules, 1, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("syscall", _RESTRICT_SELF, rules, 0)
    os.close(rules)
    # Root keeps its number but none of its powers, and no_new_privs stops exec from restoring them.
    _call("capset", struct.pack("Ii", _CAPABILITIES_VERSION_3, 0), bytes(24))


def apply_filter(rules: Filter) -> int:
    """Returns the descriptor on which questions about signals arrive, if the filter asks any."""
    program = bytes.fromhex(rules["program"])
    buffer = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(buffer))
    _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    flags = _NEW_LISTENER if rules["asks_about_signals"] else 0
    return _call("syscall", rules["seccomp_call"], _SET_MODE_FILTER, flags, header)
