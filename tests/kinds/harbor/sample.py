"""A Harbor task of our own, whose work lies all over its container."""

INSTRUCTION = """\
<!-- a canary for this file -->

Set up the tide board. Write the next high tide to tide.txt, install a `tide` command, choose
metres in ~/.tiderc, and leave the current folder served over HTTP on port 8321.
"""
SOLVE = """\
#!/bin/bash
cp /solution/forecast tide.txt
printf '#!/bin/sh\\ncat /app/tide.txt\\n' > /usr/bin/tide && chmod +x /usr/bin/tide
echo "$UNIT" > ~/.tiderc
python3 /solution/serve.py
exit 3
"""
SERVE = """\
import os, socket
listener = socket.create_server(("127.0.0.1", 8321))
if not os.fork():
    os.setsid()
    while True:
        with listener.accept()[0] as caller:
            print("a caller", flush=True)
            caller.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\n" + open("tide.txt", "rb").read())
"""
CHECK = """\
import json, os, socket

def served():
    with socket.create_connection(("127.0.0.1", 8321)) as board:
        return board.recv(100).decode()

def holds(read, wanted):
    try:
        return int(wanted in read())
    except OSError:
        return 0

tide = os.environ["HIGH_TIDE"]
parts = {
    "file": holds(lambda: open("tide.txt").read(), tide),
    "command": holds(lambda: os.popen("tide").read(), tide),
    "home": holds(lambda: open("/root/.tiderc").read(), "metres"),
    "service": holds(served, tide),
}
json.dump({"reward": min(parts.values()), **parts}, open("/logs/verifier/reward.json", "w"))
"""
CONFIG = """\
schema_version = "1.4"

[metadata]
difficulty = "easy"

[environment]
network_mode = "no-network"
cpus = 1
memory_mb = 1024

[verifier]
env = { HIGH_TIDE = "06:42" }

[solution]
env = { UNIT = "metres" }
"""
NO_NETWORK = '[environment]\nnetwork_mode = "no-network"\n'
BY_FILE = "#!/bin/bash\nif [ -e done ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n"
"""A verifier that asks only for a file, and starts no Python."""


def write_task(folder, image="localhost/unused", files=None):
    """Write the task, with `files` in place of its own; None leaves one out."""
    own = {
        "instruction.md": INSTRUCTION,
        "task.toml": CONFIG,
        "environment/Dockerfile": f"FROM {image}\nCOPY root/ /\nWORKDIR /app\n",
        "environment/root/etc/passwd": "root:x:0:0::/root:/bin/sh\nmate:x:1000:1000::/:/bin/sh\n",
        "environment/root/root/.profile": "",
        "environment/root/app/CLAUDE.md": "Tides are given in local time.\n",
        "solution/solve.sh": SOLVE,
        "solution/serve.py": SERVE,
        "solution/forecast": "06:42\n",
        "tests/test.sh": "#!/bin/bash\npython3 -S /tests/check.py\nexit 1\n",
        "tests/check.py": CHECK,
    }
    for name, text in (own | (files or {})).items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
    return folder
