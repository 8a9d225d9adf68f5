"""What a running bot's processes use, its page reader included."""

from contextlib import suppress

import psutil


def family(pid):
    """A process, and then those that it started."""
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def _total(pid, measure):
    total = 0
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            total += measure(process)
    return total


def megabytes(pid):
    """Resident."""
    return _total(pid, lambda process: process.memory_info().rss) / 1e6


def cpu_seconds(pid):
    """User and system time, that of children which have ended included."""
    return _total(pid, lambda process: sum(process.cpu_times()[:4]))
