"""`node --test` with Node's own coverage. It runs files of tape's too."""

import re
import shlex
from pathlib import Path

from pytest_agentbench.kinds.regeneration.runners.protocol import Request, Runner
from pytest_agentbench.workspaces.command_suite import REPORT, Suite

_COUNTING = "--experimental-test-coverage"


class NodeTest(Runner):
    """Runs each file of the suite, one at a time. It needs Node 20.11 or later."""

    coverage_format = "lcov"
    meddling = re.compile(r"NODE_V8_COVERAGE|NODE_TEST_CONTEXT|(take|stop)Coverage")

    def shown(self) -> str:
        return shlex.join(["node", "--test", _COUNTING, *self.settings.arguments])

    def suite(self, request: Request) -> Suite:
        reporter = request.kit / "reporter.mjs"
        reporter.write_bytes(Path(__file__).with_name("node_reporter.mjs").read_bytes())
        reports = {str(reporter): REPORT} | ({"lcov": request.coverage} if request.coverage else {})
        options = ["--test-concurrency=1", *([_COUNTING] if request.coverage else [])]
        for name, destination in reports.items():
            options += [f"--test-reporter={name}", f"--test-reporter-destination={destination}"]
        files = [f"./{each}" for each in request.sources]
        return Suite(shlex.join(["node", "--test", *options, *request.arguments, *files]), "junit")
