"""Chooses the Go releases that the tests run on, and what a missing tool means."""

from contextlib import contextmanager

import pytest

import testcores
from testcores.toolchain import minor

pytest.register_assert_rewrite("harness")


def pytest_addoption(parser):
    parser.addoption(
        "--matrix", action="store_true", help="as in CI: other Go releases, emulators, real servers"
    )
    parser.addoption("--all-cpus", action="store_true", help="also the targets that CI leaves out")
    parser.addoption(
        "--all-releases", action="store_true", help="--matrix, and the releases that CI leaves out"
    )
    parser.addoption("--require-tools", action="store_true", help="a missing tool fails its test")
    parser.addoption("--go", help="run the matrix tests on these releases, such as 1.18,1.27")
    parser.addoption("--questions", type=int, default=10_000, help="questions to one handle")
    parser.addoption("--damage-cases", type=int, default=16, help="damaged copies of each core")
    parser.addoption("--damage-seed", type=int, default=0, help="the number of the first such case")


def pytest_configure(config):
    config.option.matrix |= config.option.all_releases


def releases_for(marker, config):
    if chosen := config.getoption("--go"):
        releases = chosen.split(",")
    elif config.getoption("--matrix"):
        in_ci = None if config.getoption("--all-releases") else marker.kwargs.get("ci")
        releases = in_ci or marker.args or testcores.RELEASES
    else:
        releases = [testcores.installed_release()]
    since = minor(marker.kwargs.get("since", testcores.RELEASES[0]))
    return [release for release in releases if minor(release) >= since]


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("matrix"):
        metafunc.parametrize("go", releases_for(marker, metafunc.config))


@contextmanager
def skipping_without_tools(item):
    try:
        yield
    except testcores.MissingTool as error:
        if item.config.getoption("--require-tools"):
            raise
        pytest.skip(str(error))


def pytest_collection_modifyitems(config, items):
    for item in items:
        if marker := item.get_closest_marker("full"):
            (option,) = marker.args or ["--matrix"]
            if not config.getoption(option):
                item.add_marker(pytest.mark.skip(reason=f"runs with {option}"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    with skipping_without_tools(item):
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    with skipping_without_tools(item):
        return (yield)
