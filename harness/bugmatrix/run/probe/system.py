"""What the probe asks of the operating system. Most of it exists only on Linux."""

import contextlib
import ctypes
import fcntl
import os
import signal
import socket
import struct
import subprocess
import sys
from typing import Dict, List, Tuple

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_LINUX = sys.platform.startswith("linux")
_libc = ctypes.CDLL(None)


def leave_network() -> bool:
    """Move to a network that has loopback and nothing else. Must precede any thread."""
    if not _LINUX:
        return False
    user, group = os.getuid(), os.getgid()
    if _libc.unshare(_CLONE_NEWNET) != 0:
        if _libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNET) != 0:
            return False
        maps = [
            ("setgroups", "deny"),
            ("uid_map", f"{user} {user} 1"),
            ("gid_map", f"{group} {group} 1"),
        ]
        for name, text in maps:
            with contextlib.suppress(OSError), open("/proc/self/" + name, "w") as file:
                file.write(text)
    with contextlib.suppress(OSError), socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    return True


def be_the_first_to_die() -> None:
    """With the probe, and before any other process when the machine runs out of memory."""
    if _LINUX:
        _libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
        with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
            file.write("1000")


def adopt_orphans() -> None:
    """So that a daemon, which leaves its parent and its session, is still our descendant."""
    if _LINUX:
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def is_safe_to_fork() -> bool:
    """No thread survives a fork, and a child that waits for one hangs."""
    if not _LINUX:
        return False
    # Thread pools that know of forks, as OpenBLAS's does, stop at the first one.
    child = os.fork()
    if child == 0:
        os._exit(0)
    os.waitpid(child, 0)
    return len(os.listdir("/proc/self/task")) == 1


def descendants() -> Dict[int, int]:
    """The resident bytes of every process below this one, by its id."""
    table = _processes()
    found = [os.getpid()]
    for parent in found:  # grows as it is read
        found += [pid for pid, (its_parent, _) in table.items() if its_parent == parent]
    return {pid: table[pid][1] for pid in found[1:]}


def _processes() -> Dict[int, Tuple[int, int]]:
    table = {}
    if not _LINUX:
        with subprocess.Popen(["ps", "-Ao", "pid=,ppid=,rss="], stdout=subprocess.PIPE) as ps:
            rows: List[List[int]] = [list(map(int, row.split())) for row in ps.stdout or ()]
        return {pid: (parent, size * 1024) for pid, parent, size in rows if pid != ps.pid}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
            fields = file.read().rpartition(b")")[2].split()
            table[int(name)] = (int(fields[1]), int(fields[21]) * os.sysconf("SC_PAGE_SIZE"))
    return table


def kill_descendants() -> None:
    with contextlib.suppress(ChildProcessError):  # There is no child left, and so no descendant.
        while True:
            os.waitpid(-1, os.WNOHANG)
            for pid in descendants():
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            os.wait()
