"""The cores and the memory that this process may use, within the limits of its Linux control groups."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_PROCESS_DIRECTORY = Path("/proc/self")


def _read_file(path: Path) -> str:
    """Return the text of a kernel file, or "" if this system lacks it."""
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""


def _find_control_groups(controller: str) -> Iterator[Path]:
    """Yield the directories of this process's control group and its ancestors, whose limits all apply."""
    group_by_controller: dict[str, Path] = {}  # version 2 has one hierarchy, which lists no controller
    for line in _read_file(_PROCESS_DIRECTORY / "cgroup").splitlines():
        _, controllers, group_path = line.split(":", 2)
        group_by_controller |= dict.fromkeys(controllers.split(","), Path(group_path))

    for line in _read_file(_PROCESS_DIRECTORY / "mountinfo").splitlines():
        _, _, _, mounted_group, mount_point, *_, file_system, _, options = line.split(" ")
        if file_system == "cgroup2":
            group = group_by_controller.get("")
        elif file_system == "cgroup" and controller in options.split(","):
            group = group_by_controller.get(controller)
        else:
            continue
        if group is not None and group.is_relative_to(mounted_group):
            relative_path = group.relative_to(mounted_group)
            yield from (mount_point / ancestor for ancestor in (relative_path, *relative_path.parents))


def _read_limits(directory: Path, *file_names: str) -> list[int]:
    """Return the numbers in the files, without "max" and -1, which mean no limit."""
    fields = (field for name in file_names for field in _read_file(directory / name).split())
    return [int(field) for field in fields if field.isdecimal()]


@cache
def _read_cpu_quota() -> float:
    """Return the CPU time that the control groups grant, in cores, as `docker --cpus` sets it."""
    core_count = math.inf
    for group in _find_control_groups("cpu"):
        match _read_limits(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                core_count = min(core_count, math.ceil(quota / period))
    return core_count


def count_usable_cores() -> int:
    """Return the cores allowed by the affinity mask or `PYTHON_CPU_COUNT`, and by the CPU quota."""
    return int(min(os.process_cpu_count() or 1, _read_cpu_quota()))


@cache
def read_memory_limit() -> float:
    """Return the bytes of physical memory or the control groups' limit, whichever is lower."""
    if not hasattr(os, "sysconf"):
        return math.inf
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for group in _find_control_groups("memory"):
        limits += _read_limits(group, "memory.max", "memory.limit_in_bytes")
    return min(limits)


def limit_memory_budget(byte_count: float) -> float:
    """Return a budget for temporary data that leaves at least half of the memory limit to everything else."""
    return min(byte_count, read_memory_limit() / 2)
