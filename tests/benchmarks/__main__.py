"""`make bench` runs them all, and `make bench ONLY="store latency"` some."""

import os
import platform
import sys
from importlib import import_module

NAMES = ("clean", "store", "shelf", "latency", "fairness", "memory", "imports", "faults", "matrix")

chosen = sys.argv[1:] or NAMES
if unknown := set(chosen).difference(NAMES):
    sys.exit(f"No benchmark {', '.join(unknown)}. There are: {', '.join(NAMES)}.")
sys.stdout.reconfigure(line_buffering=True)
print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores")
for name in chosen:
    module = import_module(f"tests.benchmarks.{name}")
    print(f"\n== {name}: {module.__doc__.splitlines()[0]}")
    module.main()
