import subprocess

import numpy as np
import pytest
import ulpbench

TESTS = """
import numpy as np, pytest, ulpbench

@pytest.mark.parametrize("top", [2, 4, 8])
def test_root(ulp_gate, top):
    root = lambda x: np.sqrt(x) * np.float16({factor} if top == 4 else 1)
    ulp_gate(ulpbench.accuracy(root, "sqrt(x)", dtype=np.float16, range=(1, top)))
    ulp_gate(ulpbench.check(np.float32([top]), "x", x=np.float32([top])))
"""


@pytest.fixture
def run(pytester):
    def run(factor, *flags):
        pytester.makepyfile(test_mine=TESTS.format(factor=factor))
        return pytester.runpytest_subprocess(*flags)

    return run


def test_a_regression_fails_its_own_test_alone(run, pytester):
    run(1, "--ulp-baseline", "base", "--ulp-update", "-n", "2").assert_outcomes(passed=3)
    assert len((pytester.path / "base/accuracy.csv").read_text().splitlines()) == 1 + 6
    run(1, "--ulp-baseline", "base").assert_outcomes(passed=3)
    worse = run(1.01, "--ulp-baseline", "base", "-n", "2")
    worse.assert_outcomes(passed=2, failed=1)
    worse.stdout.fnmatch_lines(["*test_root?4?*worse*"])

    run(1.01, "--ulp-baseline", "new", "--ulp-update").assert_outcomes(passed=3)
    for words, status in (("gate base base", 0), ("gate base new", 1), ("plot base", 0)):
        assert subprocess.run(["bench", *words.split()], check=False).returncode == status


def test_nothing_passes_without_a_baseline(run):
    run(1).assert_outcomes(failed=3)
    run(1, "--ulp-baseline", "base").assert_outcomes(failed=3)
    run(1, "--ulp-baseline", "base", "--ulp-update", "-k", "8").assert_outcomes(passed=1)
    partial = run(1, "--ulp-baseline", "base")
    partial.assert_outcomes(passed=1, failed=2)
    partial.stdout.fnmatch_lines(["E * has no baseline for this test*"])


def test_only_an_update_replaces_a_case_with_other_inputs(pytester):
    for top in (2, 4):
        pytester.makepyfile(test_mine=TESTS.format(factor=1).replace("(1, top)", f"(0, {top})"))
        flags = ("--ulp-baseline", "base", "--ulp-update", "-k", "8")
        pytester.runpytest_subprocess(*flags).assert_outcomes(passed=1)
    other = ulpbench.accuracy(np.sqrt, "sqrt(x)", dtype=np.float16, range=(1, 2))
    with pytest.raises(ulpbench.Error, match="over another range"):
        other.renamed("test_mine::test_root[8]").save("base", add=True)
    other.save("small", charts=False, brief=True)
    assert not (pytester.path / "small/binades.csv").exists()


LOOP = """
import numpy as np, pytest, ulpbench

def test_loop(ulp_gate):
    for dtype in {dtypes}:
        if not dtype:
            pytest.skip()
        ulp_gate(ulpbench.check(np.ones(1, dtype), "x", x=np.ones(1, dtype)))

def test_loop_too(ulp_gate):
    ulp_gate(ulpbench.check(np.ones(1), "x", x=np.ones(1)))
"""


def test_a_case_that_is_no_longer_gated_fails_until_an_update_drops_it(pytester):
    def run(dtypes, *flags):
        pytester.makepyfile(test_mine=LOOP.format(dtypes=dtypes))
        return pytester.runpytest_subprocess("--ulp-baseline", "base", *flags)

    run(["float32", "float16"], "--ulp-update").assert_outcomes(passed=2)
    run(["float32", None], "--ulp-update").assert_outcomes(passed=1, skipped=1)
    fewer = run(["float32"])
    fewer.assert_outcomes(passed=1, failed=1)
    fewer.stdout.fnmatch_lines(["E * no longer gates test_mine::test_loop#2 f16 *"])
    run(["float16"], "--ulp-update").assert_outcomes(passed=2)
    assert {(case.op, case.dtype) for case in ulpbench.load("base")} == {
        ("test_mine::test_loop", "f16"),
        ("test_mine::test_loop_too", "f64"),
    }
