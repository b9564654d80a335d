"""Times processes, and prints tables."""

import os
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from air_workbench.table import print_table as print_table
from harness import tools


@dataclass(frozen=True)
class Usage:
    """Of a process and its children."""

    status: int
    wall: float
    cpu: float


def start(*command: object) -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    return subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet, process_group=0)


def usage(*command: object, timeout: float = 3600) -> Usage:
    begin = time.perf_counter()
    process = start(*command)
    timer = threading.Timer(timeout, os.killpg, [process.pid, signal.SIGKILL])
    timer.start()
    _, status, used = os.wait4(process.pid, 0)
    wall = time.perf_counter() - begin
    timer.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    return Usage(process.returncode, wall, used.ru_utime + used.ru_stime)


def fastest(*command: object, repeats: int = 3) -> Usage:
    return min((usage(*command) for _ in range(repeats)), key=lambda each: each.wall)


def peak_megabytes(*command: object) -> float:
    """Through GNU time, since a child of ours would start with our own peak."""
    return int(tools.run("/usr/bin/time", "--format=%M", *command).stderr.split()[-1]) / 1024


def own_megabytes(pid: int) -> float:
    """The memory of a live process and its children, without mapped files."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = " ".join(
            path.read_text() for path in Path(f"/proc/{pid}").glob("task/*/children")
        )
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in status.splitlines() if line.startswith("RssAnon"))
    return own / 1024 + sum(own_megabytes(int(child)) for child in children.split())
