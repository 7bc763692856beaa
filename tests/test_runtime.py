import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl
from numpy.testing import assert_allclose

import assocmem as am
from assocmem import _core
from support import run_code, run_python


@pytest.mark.parametrize("name", am.simd_targets())
def test_the_environment_forces_a_target(name):
    assert run_code("print(am.simd_target())", ASSOCMEM_SIMD=name).strip() == name


def test_the_default_target_is_the_best():
    assert run_code("print(am.simd_target())", ASSOCMEM_SIMD="").strip() == am.simd_targets()[-1]


def test_an_unknown_target_is_refused():
    with pytest.raises(AssertionError, match=r"ASSOCMEM_SIMD must name .*baseline.*got 'mmx'"):
        run_code("", ASSOCMEM_SIMD="mmx")


@pytest.mark.parametrize(("ours", "openmp", "expected"), [("3", "5", 3), ("", "5,2", 5)])
def test_the_environment_sets_the_threads(ours, openmp, expected):
    code = "print(am.get_num_threads())"
    assert int(run_code(code, ASSOCMEM_NUM_THREADS=ours, OMP_NUM_THREADS=openmp)) == expected


@pytest.mark.parametrize(
    ("count", "error"), [(0, ValueError), (10**6, ValueError), (2.0, TypeError)]
)
def test_a_bad_number_of_threads_is_refused(count, error):
    with pytest.raises(error, match="n must be"):
        am.set_num_threads(count)


def test_threadpoolctl_limits_the_pool(set_threads):
    set_threads(3)
    with threadpoolctl.threadpool_limits(1):
        assert am.get_num_threads() == 1
    (pool,) = (each for each in threadpoolctl.threadpool_info() if each["user_api"] == "assocmem")
    assert (pool["num_threads"], pool["version"]) == (3, am.__version__)


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", {"a/b/cpu.max": "800000 100000", "a/cpu.max": "300000 100000"}, 3),
        ("0::/on/the/host", {"cpu.max": "50000 100000"}, 1),
        ("4:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": "400", "cpu/cpu.cfs_period_us": "100"}, 4),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, None),
    ],
)
def test_a_containers_quota_is_read(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": f"9:cpuset:/other\n{groups}", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert _core.cpu_quota(str(tmp_path)) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
@pytest.mark.parametrize("imports", ["sklearn.cluster, assocmem", "assocmem, sklearn.cluster"])
def test_the_pool_does_not_inherit_openmps_binding(imports):
    code = f"""if True:
        import os, numpy, {imports}
        threads, before = assocmem.get_num_threads(), set(os.listdir("/proc/self/task"))
        assocmem.set_num_threads(2)
        assocmem.fwht(numpy.ones((4096, 1024)))
        (worker,) = set(os.listdir("/proc/self/task")) - before
        while not open(f"/proc/self/task/{{worker}}/stat").read().split()[2] == "S":
            pass
        print(threads, len(os.sched_getaffinity(int(worker))), len(os.sched_getaffinity(0)))
    """
    unset = {"ASSOCMEM_NUM_THREADS": "", "OMP_NUM_THREADS": ""}
    threads, *masks = map(int, run_python("-c", code, OMP_PROC_BIND="true", **unset).split())
    assert threads == int(run_code("print(am.get_num_threads())", **unset))
    assert masks == [len(os.sched_getaffinity(0)), 1]


def test_import_loads_no_extra():
    loaded = set(run_code("import sys; print(*sys.modules)").split())
    assert not loaded & {
        "dask",
        "matplotlib",
        "networkx",
        "scipy",
        "sklearn",
        "Stemmer",
        "torch",
        "tqdm",
    }


@pytest.mark.parametrize(
    ("package", "use", "extra"),
    [
        ("matplotlib", "import assocmem.plot", "plot"),
        ("sklearn", "import assocmem.sklearn", "sklearn"),
        ("dask", "import assocmem.dask", "dask"),
        ("torch", "import assocmem.torch", "torch"),
        ("tqdm", "am.Memory(am.ExactHash(8)).fit(1, 1, progress=True)", "progress"),
    ],
)
def test_a_missing_extra_is_named(package, use, extra):
    with pytest.raises(AssertionError, match=rf"ImportError: .*assocmem\[{extra}\]"):
        run_code(f"import sys; sys.modules[{package!r}] = None; {use}")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_works_after_the_parent_used_threads():
    code = """
        import os
        memory, keys = am.Memory(am.ExactHash(2048)), np.arange(1000)
        memory.fit(keys, keys)
        if os.fork() == 0:
            memory.fit(keys, -keys)
            os._exit(0 if (memory.recall(keys).round() == -keys).all() else 1)
        print(os.wait()[1], (memory.recall(keys).round() == keys).all())
    """
    assert run_code(code, ASSOCMEM_NUM_THREADS="3").split() == ["0", "True"]


@pytest.mark.parametrize("hash", [am.ExactHash(4096), am.ExactHash(4096, active=8)], ids=repr)
def test_eight_threads_on_one_memory_lose_no_update(hash):
    # Each store closes a fixed share of the gap, so the result counts the stores.
    memory, rate = am.Memory(hash, 16, dtype=np.float64), 1e-4

    def work(_):
        for _ in range(20):
            memory.store([7] * 50, np.ones((50, 16)), rate=rate)
            assert np.ptp(memory.recall(7)) < 1e-12

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert_allclose(memory.recall(7), 1 - (1 - rate) ** 8000, rtol=1e-9)
