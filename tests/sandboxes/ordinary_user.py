"""Running a command line as a user who is not root, whoever runs the suite.

    subprocess.run(as_ordinary_user([sys.executable, "-m", "pytest"], owns=[tmp_path]), ...)

Under root, the command runs as `nobody` in a mount namespace of its own. There, each closed
folder on the way to what it needs (/root, pytest's temporary folder) is covered by an open one
that holds only the way on. No mode changes on the machine.
"""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

NOBODY = 65534
PROJECT = Path(__file__).parents[2]


def as_ordinary_user(argv, *, owns=(), reads=()):
    """Return a command line that runs `argv` as an ordinary user.

    The folders in `owns` are the test's own, and are given to that user with all that they hold.
    It can also reach `reads`, the project, the running Python, and its working folder and HOME
    (which it can write only if they lie in `owns`).
    """
    argv = [str(word) for word in argv]
    if os.getuid() != 0:
        return argv
    paths = [*(f"owns={path}" for path in owns), *(f"reads={path}" for path in reads)]
    unshare = [shutil.which("unshare", path=os.defpath), "--mount", "--propagation=private"]
    return [*unshare, sys.executable, "-I", __file__, *paths, "--", *argv]


def open_the_way(needed):
    ways = {}
    for path in needed:
        for folder, step in zip(path.parents, (path, *path.parents), strict=False):
            if not folder.stat().st_mode & stat.S_IXOTH and folder.stat().st_uid != NOBODY:
                ways.setdefault(folder, set()).add(step)
    for folder in sorted(ways):
        handles = {step: os.open(step, os.O_PATH) for step in ways[folder]}
        mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", folder)
        for step, handle in handles.items():
            step.mkdir() if stat.S_ISDIR(os.fstat(handle).st_mode) else step.touch()
            mount("--no-canonicalize", "--rbind", f"/proc/{os.getpid()}/fd/{handle}", step)


def mount(*words):
    subprocess.run([shutil.which("mount", path=os.defpath), "--no-mtab", *words], check=True)


def main(words):
    cut = words.index("--")
    given = [word.split("=", 1) for word in words[:cut]]
    for owned in (path for how, path in given if how == "owns"):
        os.chown(owned, NOBODY, NOBODY)
        for folder, folders, files in os.walk(owned):
            for name in (*folders, *files):
                os.lchown(Path(folder, name), NOBODY, NOBODY)
    here = Path.cwd()
    needed = [PROJECT, sys.prefix, sys.base_prefix, here, os.environ.get("HOME", "/")]
    needed += [path for _, path in given]
    open_the_way([Path(path).resolve() for path in needed if Path(path).exists()])
    os.chdir(here)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    os.environ.update({name: "nobody" for name in ("USER", "LOGNAME") if name in os.environ})
    os.execvp(words[cut + 1], words[cut + 1 :])


if __name__ == "__main__":
    main(sys.argv[1:])
