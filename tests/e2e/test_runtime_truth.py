"""Reports on kernel-written cores agree with the runtime's own traceback and MemStats."""

import pytest

from harness import EXPERIMENTS, functions, gocore, goroutines_in, pie_releases, report
from testcores import RELEASES, compare, make, toolchain

NEWEST = RELEASES[-1]


def check_census(go, variant):
    dump = make("census", go, variant)
    document = report("analyze", dump)
    assert compare.census(dump, document) == []
    target = document["target"]
    assert target["go_version"].startswith(f"go{toolchain.version(go)}")
    assert f"{target['os']}/{target['arch']}" == toolchain.host_target()
    assert target["stripped"] == ("stripped" in variant or "nodwarf" in variant)
    assert not target["truncated"]


@pytest.mark.matrix
@pytest.mark.parametrize("variant", ["default", "stripped"])
def test_every_release(go, variant):
    check_census(go, variant)


@pie_releases
@pytest.mark.parametrize("variant", ["pie+trimpath", "pie+trimpath+stripped"])
def test_position_independent_builds(go, variant):
    check_census(go, variant)


@pytest.mark.matrix(NEWEST)
@pytest.mark.parametrize("variant", ["nodwarf", "noopt", "race", "external", "external+stripped"])
def test_other_builds(go, variant):
    check_census(go, variant)


@pytest.mark.full
@pytest.mark.parametrize("stripped", ["default", "stripped"])
@pytest.mark.parametrize(("go", "experiment"), EXPERIMENTS)
def test_experiments_that_change_layouts(go, experiment, stripped):
    check_census(go, f"exp={experiment}+{stripped}")


@pytest.mark.matrix
def test_a_stack_deeper_than_the_runtime_prints_is_whole(go):
    (deep,) = goroutines_in(report("goroutines", make("census", go)), "main.descend")
    assert functions(deep["frames"]).count("main.descend") + deep["frames_elided"] == 301
    assert deep["frames"][-1]["function"] == "runtime.goexit"


@pytest.mark.full
def test_an_older_go_gets_threads_and_a_clear_message():
    dump = make("nilfield", toolchain.TOO_OLD)
    document = report("analyze", dump, status=3)
    assert len(document["threads"]) > 1
    assert any("1.17" in warning and "1.18" in warning for warning in document["warnings"])
    assert "1.18" in gocore("analyze", dump, status=3).stdout


@pytest.mark.full
@pytest.mark.parametrize("variant", ["default", "stripped"])
@pytest.mark.parametrize("load", ["idle", "busy"])
def test_a_real_server(load, variant):
    dump = make("natsserver", variant=variant, args=[load], stop="abort")
    document = report("analyze", dump)
    assert document["crash"]["kind"] == "signal"
    assert document["crash"]["signal"]["name"] == "SIGABRT"
    assert document["crash"]["goroutine"] is None
    assert sum(goroutine.parked for goroutine in dump.traceback.values()) > 30
    assert compare.parked_goroutines(dump, document) == []
    if load == "idle":
        assert compare.memstats(dump, document) == []
