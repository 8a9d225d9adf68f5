"""Runs the benchmarks that docs/development/performance.md describes. With no name, all of them."""

import argparse
import os
import platform
import sys
import time
from importlib import import_module

from tools.benchmarks.options import Options

# Those that measure waits come first. The others count CPU time, memory or losses.
NAMES = ("latency", "fairness", "store", "shelf", "clean", "faults", "matrix", "memory", "imports")

parser = argparse.ArgumentParser("python -m tools.benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
parser.add_argument("--scale", type=float, default=1, help="times the usual size")
parser.add_argument("--platform", choices=["telegram", "discord"], help="only this one")
parser.add_argument("--flood", action="append", default=[], help="only this one; repeatable")
given = parser.parse_args()
if unknown := set(given.names).difference(NAMES):
    parser.error(f"no benchmark {', '.join(unknown)}. There are: {', '.join(NAMES)}.")

sys.stdout.reconfigure(line_buffering=True)
print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores")
for name in given.names or NAMES:
    module, start = import_module(f"tools.benchmarks.{name}"), time.monotonic()
    print(f"\n== {name}: {module.__doc__.splitlines()[0]}")
    module.main(Options(given.scale, given.platform, given.flood))
    print(f"({time.monotonic() - start:.0f} s; load average {os.getloadavg()[0]:.1f})")
