"""The program that has pip fetch a source package, and ends it before it can build that.

pip runs a package's own code even to download it, though not before it has opened the archive to
check the hash. So we take the archive at that moment. One with another hash pip refuses itself.
"""

import hashlib
import os
import runpy
import sys
from pathlib import Path
from typing import Any

ARCHIVES = (".gz", ".tgz", ".bz2", ".xz", ".tar", ".zip")


def main() -> None:
    """Take the hash and the folder for the archive, and give pip the other arguments."""
    sha256, into = sys.argv.pop(1), Path(sys.argv.pop(1))
    looking: list[Path] = []

    def watch(event: str, arguments: "tuple[Any, ...]") -> None:
        if event != "open" or looking or isinstance(arguments[0], int):
            return
        file = Path(os.fsdecode(arguments[0]))
        if file.suffix in ARCHIVES and file.is_file():
            looking.append(file)
            if hashlib.sha256(raw := file.read_bytes()).hexdigest() == sha256:
                try:
                    (into / file.name).write_bytes(raw)
                finally:
                    os._exit(0)
            looking.clear()

    sys.addaudithook(watch)
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
