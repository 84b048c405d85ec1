"""Confining this process for good: to some files by Landlock, and to no network by seccomp.

It guards against mistakes in a user's code, not against code that is written to escape. The
libraries that wrap these calls need a compiler or lag behind the kernel, and the calls are few.
"""

import ctypes
import os
import platform
import socket
import struct
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_RIGHTS_SINCE = {1: (1 << 13) - 1, 2: 1 << 13, 3: _TRUNCATE, 9: 1 << 16}
"""By Landlock's version. The last is for connecting to a socket in the file system."""
_LOCAL_SOCKETS_SINCE, _ABSTRACT_SOCKETS = 9, 1
_NO_NEW_PRIVILEGES, _SET_SECCOMP = 38, 22
_NEW_MOUNTS, _NEW_USER, _PRIVATE_MOUNTS = 0x20000, 0x10000000, 0x44000
_SOCKET_CALL = {"x86_64": 41, "aarch64": 198}
_IO_URING_CALL = 425
_SHARED_MEMORY = Path("/dev/shm")


@dataclass(frozen=True)
class Access:
    readable: list[Path]
    listable: list[Path]
    """Folders whose names may be read, and no file."""
    writable: list[Path]
    secret: list[Path]
    """Files that the probe must fail to read."""


@cache
def is_available() -> bool:
    return sys.platform == "linux" and platform.machine() in _SOCKET_CALL and _version() > 0


def confine(access: Access, outside: Path) -> bool:
    """Whether a probe then finds the secrets and the network out of reach.

    Call it while the process has one thread. `outside` is a folder that `access` does not cover.
    """
    (canary := outside / "canary").touch()
    try:
        with socket.socket(socket.AF_UNIX) as listener:
            os.chdir(outside)  # A socket's path must be short.
            listener.bind("socket")
            listener.listen()
            shared = [_SHARED_MEMORY] if _own_shared_memory([outside, *access.readable]) else []
            _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
            _restrict_files(access, shared)
            _restrict_sockets()
            return not any(map(_succeeds, _probes([canary, *access.secret])))
    except OSError:
        return False


def _probes(secrets: Iterable[Path]) -> Iterable[Callable[[], object]]:
    def connect() -> None:
        with socket.socket(socket.AF_UNIX) as local:
            local.connect("socket")

    yield connect
    for family in socket.AF_INET, socket.AF_INET6:
        yield lambda family=family: socket.socket(family, socket.SOCK_DGRAM).close()  # type: ignore[misc]
    for path in secrets:
        yield lambda path=path: os.close(os.open(path, os.O_RDONLY))  # type: ignore[misc]


def _succeeds(probe: Callable[[], object]) -> bool:
    with suppress(OSError):
        probe()
        return True
    return False


def _own_shared_memory(needed: Iterable[Path]) -> bool:
    """Worker processes need /dev/shm, where others may keep data. So it is replaced, or closed."""
    if any(path.is_relative_to(_SHARED_MEMORY) for path in needed):
        return False
    user, group = os.getuid(), os.getgid()
    with suppress(OSError):
        if user == 0:  # In a namespace of its own, root could no longer read other users' files.
            with suppress(OSError):
                return _mount_shared_memory(_NEW_MOUNTS, {})
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        return _mount_shared_memory(_NEW_MOUNTS | _NEW_USER, maps)
    return False


def _mount_shared_memory(namespaces: int, maps: dict[str, str]) -> bool:
    _call("unshare", namespaces)
    for name, line in maps.items():
        Path("/proc/self", name).write_text(line)
    _call("mount", b"none", b"/", None, _PRIVATE_MOUNTS, None)
    _call("mount", b"tmpfs", bytes(_SHARED_MEMORY), b"tmpfs", 0, None)
    return True


def _restrict_files(access: Access, shared: list[Path]) -> None:
    handled = sum(rights for since, rights in _RIGHTS_SINCE.items() if since <= _version())
    scoped = _ABSTRACT_SOCKETS if _version() >= _LOCAL_SOCKETS_SINCE else 0
    attributes = struct.pack("QQQ", handled, 0, scoped)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for paths, rights in (
        (access.readable, _EXECUTE | _READ_FILE | _READ_DIR),
        (access.listable, _READ_DIR),
        ([*access.writable, *shared], handled),
    ):
        for path in filter(os.path.exists, paths):
            of_file = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
            opened = os.open(path, os.O_PATH)
            rule = struct.pack("=Qi", rights if path.is_dir() else rights & of_file, opened)
            _call("syscall", _ADD_RULE, ruleset, 1, rule, 0)
            os.close(opened)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _restrict_sockets() -> None:
    """No socket can be made. Local ones can where Landlock keeps them from other processes."""
    load, if_equal, give = 0x20, 0x15, 0x06
    allow, refuse = 0x7FFF0000, 0x50000 | 13  # EACCES
    local = allow if _version() >= _LOCAL_SOCKETS_SINCE else refuse
    program = [
        (load, 0, 0, 0),  # The call's number.
        (if_equal, 4, 0, _IO_URING_CALL),
        (if_equal, 0, 4, _SOCKET_CALL[platform.machine()]),
        (load, 0, 0, 16),  # Its first argument.
        (if_equal, 0, 1, socket.AF_UNIX),
        (give, 0, 0, local),
        (give, 0, 0, refuse),
        (give, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in program))
    _call("prctl", _SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)


@cache
def _version() -> int:
    with suppress(OSError):
        return _call("syscall", _CREATE_RULESET, None, 0, 1)
    return 0


def _call(name: str, *arguments: int | bytes | None) -> int:
    function = getattr(ctypes.CDLL(None, use_errno=True), name)
    result = function(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)
