"""The program that measures a pytest suite inside the sandbox. `python.py` is its other half.

It is run by the case's Python, which may be older than ours and may not have this package.
Both reports are written once pytest has returned, so that no hook of the suite's comes after.
"""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pytest

NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class Results:
    """Notes what became of each test. One that is expected to fail cannot, so it is skipped."""

    def __init__(self) -> None:
        self.marks: dict[str, tuple[str, str]] = {}
        self.raised: set[tuple[str, str]] = set()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        # A conftest.py can rewrite the report, so we go by the exception.
        yield
        if call.excinfo:
            self.raised.add((item.nodeid, call.when))

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.marks[report.nodeid] = ("error", str(report.longrepr)[-1500:])

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = report.nodeid
        idle = report.skipped or hasattr(report, "wasxfail")
        if self.marks.get(test, ("",))[0] in ("failure", "error"):
            return
        if report.failed or (not idle and (test, report.when) in self.raised):
            said = getattr(getattr(report.longrepr, "reprcrash", None), "message", report.longrepr)
            self.marks[test] = ("failure" if report.when == "call" else "error", str(said)[:1500])
        elif idle:
            self.marks[test] = ("skipped", "")
        elif report.when == "call":
            self.marks.setdefault(test, ("", ""))

    def write(self, file: str) -> None:
        """Write them as JUnit XML."""
        suite = ElementTree.Element("testsuite")
        for test, (mark, message) in self.marks.items():
            case = ElementTree.SubElement(suite, "testcase", name=NOT_XML.sub("?", test))
            if mark:
                ElementTree.SubElement(case, mark, message=NOT_XML.sub("?", message))
        ElementTree.ElementTree(suite).write(file, encoding="utf-8")


class InThisProcess:
    """Undoes settings under which our counter would see nothing: xdist's, and pytest-cov's."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(
        self, early_config: Any, args: list[str]
    ) -> Generator[None, Any, None]:
        known = early_config.known_args_namespace
        if hasattr(known, "numprocesses"):
            args.append("--numprocesses=0")
        if hasattr(known, "no_cov"):
            known.no_cov = True
            args.append("--no-cov")
        yield


def main() -> None:
    """Carry out the orders that lie beside this file."""
    orders = json.loads(Path(__file__).with_name("orders.json").read_text())
    report, top = sys.argv.pop(), Path.cwd()
    library = [str(top / each) for each in orders["library"]]
    results, counter = Results(), None
    if orders["coverage"]:
        import coverage

        folders = sorted({re.sub(r"[*?\[\]]", "?", str(Path(p).parent)) + "/*" for p in library})
        counter = coverage.Coverage(None, branch=True, config_file=False, include=folders)
        counter.start()
    status = pytest.main(orders["arguments"], plugins=[results, InThisProcess()])
    os.chdir(top)
    results.write(report)
    if counter:
        counter.stop()
        counter.lcov_report(library, outfile=orders["coverage"], ignore_errors=True)
    sys.stdout.flush()
    # A thread or an exit handler of the suite's must not outlive the reports.
    os._exit(int(status))


if __name__ == "__main__":
    main()
