"""A forkable script. It executes the Python in its first argument, with no new program between."""

import sys
from pathlib import Path

if sys.argv[1].endswith("forking.py"):
    loaded, forking = set(sys.modules), {}
    exec(Path(sys.argv[1]).read_bytes(), forking)
    for name in sys.modules.keys() - loaded:
        del sys.modules[name]
    forking["serve"](int(sys.argv[2]))
exec(sys.argv[1])
