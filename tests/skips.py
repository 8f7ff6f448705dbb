"""A pytest plug-in: `--fail-on-skip` turns a skip into a failure, so that CI cannot pass by leaving tests out."""

import pytest

SHARED_IS_ABSENT = "../shared is absent"


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="Fail on a skip, unless it is for lack of ../shared.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _checked((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _checked((yield), collector.config)


def _checked(report, config):
    if report.skipped and config.getoption("--fail-on-skip") and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason != SHARED_IS_ABSENT:
            report.outcome, report.longrepr = "failed", f"Unexpected skip: {reason}"
    return report
