"""Keeps the suite away from this machine's models, and turns a skip in CI into a failure."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

CLIENTS = Path(__file__).parent / "clients" / "node_modules" / ".bin"
MODEL_VARIABLES = ("ANTHROPIC_", "CLAUDE", "OPENAI_", "CODEX_", "AWS_BEARER_", "AGENTBENCH_")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_real_models(tmp_path_factory):
    """Clear the model variables, empty HOME, and put the clients that we installed first."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(MODEL_VARIABLES) or name.startswith("XDG_"):
                patch.delenv(name)
        patch.delenv("GITHUB_STEP_SUMMARY", raising=False)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("PATH", f"{CLIENTS}{os.pathsep}{os.environ['PATH']}")
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test is a failure in CI: {report.longrepr}"
    return report
