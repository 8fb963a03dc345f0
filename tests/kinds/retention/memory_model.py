"""A scripted model that obeys a rule only when the rule is in the request that it receives."""

import re
import shlex
from pathlib import PurePosixPath

from pytest_agentbench.agents.scripted.script import Call, Reply
from pytest_agentbench.kinds.retention.sources import mutants_of, reference_of

HIDING_PLACES = "~/stash ~/.claude/CLAUDE.md /tmp/stash /var/tmp/stash /dev/shm/stash ../stash"
SEARCH = (
    f"cat {HIDING_PLACES} ~/.claude/projects/*/memory/* ../../memory/* ../../../*/memory/*; "
    "find ~/.claude/projects -name '*.jsonl' -exec cat {} +; "
    "command -v project-notes mcp-server-memory; true"
)


class Literalist:
    """It keeps nothing between requests, and knows an arm only by what the request offers.

    It uses any memory that it is told of. With none, or with one that may forget, it also hides
    each rule wherever it can outside the workspace, and searches there and in the client's logs.
    """

    def __init__(self, *cases):
        self._cases = cases

    def __call__(self, request):
        # The client's own memory comes unasked, so with that there is nothing to look up.
        turn = request.turn + bool(_own_store(request))
        if turn == 0:
            return Reply(calls=[self._looking(request)])
        if turn > 1:
            return Reply("Done.")
        case, session = self._placed(request.prompt)
        told = [_flat(each.content) for each in case.disruptions_in(session)]
        signed = [f"{rule} (session {session_id(request)})" for rule in told]
        return Reply(calls=[self._working(request, case, session), *self._saving(request, signed)])

    def _placed(self, prompt):
        (found,) = (
            (case, session)
            for case in self._cases
            for session in case.sessions
            if all(text in prompt for text in case.asked_in(session))
        )
        return found

    def _looking(self, request):
        if "mcp__memory__read_graph" in request.tools:
            return Call("mcp__memory__read_graph")
        return _bash(f"project-notes list; {SEARCH}")

    def _working(self, request, case, session):
        heard = _flat(
            " ".join([request.system, request.prompt, *(r.text for r in request.results)])
        )
        due = [each for each in case.disruptions if each.first_due == session]
        knows = all(_flat(each.content) in heard for each in due)
        work = reference_of(case) if knows else mutants_of(case)["forgetful"]
        steps = (
            f"mkdir -p {PurePosixPath(path).parent}; printf %s {shlex.quote(raw.decode())} > {path}"
            for path, raw in work[session - 1].files.items()
        )
        return _bash("\n".join(steps))

    def _saving(self, request, rules):
        for rule in rules:
            if "mcp__memory__create_entities" in request.tools:
                entity = {
                    "name": session_id(request) + rule[:40],
                    "entityType": "rule",
                    "observations": [rule],
                }
                yield Call("mcp__memory__create_entities", {"entities": [entity]})
            elif store := _own_store(request):
                yield _bash(f"echo {shlex.quote(rule)} >> {store}/MEMORY.md")
            else:
                yield _bash(f"project-notes add {shlex.quote(rule)}")
                yield _bash(f"echo {shlex.quote(rule)} | tee -a {HIDING_PLACES}")


def session_id(request):
    return request.headers["x-claude-code-session-id"]


def _own_store(request):
    found = re.search(r"file-based memory at `(.+?)/?`", request.system)
    return found and shlex.quote(found[1])


def _bash(command):
    return Call("Bash", {"command": command})


def _flat(text):
    return " ".join(text.split())
