import math
import multiprocessing
import os
import pickle
import signal
import threading

import ml_dtypes
import numpy as np
import pytest
import ulpbench


def through_f64(function):
    return lambda *arrays: function(*(a.astype(np.float64) for a in arrays)).astype(arrays[0].dtype)


def test_a_correctly_rounded_function_over_every_input():
    r = ulpbench.accuracy(np.sqrt, "sqrt(x)", dtype=np.float16, max_ulp=0.5)
    assert (r.op, r.coverage, r.inputs, r.status) == ("sqrt", "exhaustive", 2**16, "pass")
    assert (r.misrounded, r.wrong_nan, r.passed) == (0, 0, True)
    assert r.digest == ulpbench.accuracy("sqrt", dtype="f16").digest


def test_one_planted_error_is_found():
    def planted(x):
        y = np.sqrt(x)
        y.view(np.uint32)[x == 2.25] += 3
        return y

    r = ulpbench.accuracy(planted, "sqrt(x)", dtype=np.float32, range=(2, 2.5), max_ulp=1)
    assert (r.max_ulp, r.worst_x, r.misrounded, r.status) == (3, 2.25, 1, "fail")
    assert r.inputs == 2**21 + 1
    assert "2.25" in repr(r)


@pytest.mark.parametrize("wrong", [np.nan, np.inf])
def test_no_comparison_passes_with_a_wrong_nan_or_infinity(wrong):
    r = ulpbench.accuracy(lambda x: np.where(x == 3, wrong, x), "x", dtype=np.float16)
    assert (r.max_ulp, r.worst_x) == (math.inf, 3)


def test_an_empty_shard_has_no_largest_error():
    r = ulpbench.accuracy("sqrt", dtype=np.float16, shard="2/2")
    assert len(r) == 0
    assert math.isnan(r.max_ulp)
    assert r.worst_index is None


def test_a_result_has_no_truth_value():
    with pytest.raises(TypeError, match="passed"):
        assert ulpbench.accuracy(np.negative, "x", dtype=np.float16)


def test_the_function_may_change_and_keep_its_argument():
    kept = []

    def in_place(x):
        kept.append(x)
        return np.negative(x, out=x)

    assert ulpbench.accuracy(in_place, "-x", dtype=np.float16).max_ulp == 0
    assert len(np.unique(np.concatenate(kept).view(np.uint16))) == 2**16


def test_strided_and_read_only_results():
    def awkward(x):
        y = np.stack([x, -x], axis=1)[:, 1]
        y.flags.writeable = False
        return y

    assert ulpbench.accuracy(awkward, "-x", dtype=np.float16).max_ulp == 0


def test_several_arguments_of_different_types():
    def scale(x, y):
        assert (x.dtype, y.dtype) == (np.float32, np.float16)
        return x * y

    r = ulpbench.accuracy(scale, "x*y", dtype=(np.float32, np.float16), samples=20000)
    assert (r.coverage, r.inputs, r.misrounded) == ("sampled", 20000, 0)


def test_a_tuple_of_results():
    r = ulpbench.accuracy(lambda x: (-x, x), ("-x", "2*x"), dtype=np.float16, range=(1, 2))
    negated, doubled = r
    assert (negated.max_ulp, doubled.misrounded, r.max_ulp) == (0, 1025, doubled.max_ulp)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e5m2])
def test_narrow_types(dtype):
    r = ulpbench.accuracy(through_f64(np.sqrt), "sqrt(x)", dtype=dtype)
    assert (r.inputs, r.misrounded, r.wrong_nan) == (256 ** np.dtype(dtype).itemsize, 0, 0)


def test_a_conversion():
    r = ulpbench.accuracy(lambda x: x.astype(np.float16), "x", out_dtype=np.float16, samples=20000)
    assert (r.max_ulp <= 0.5, r.misrounded) == (True, 0)


def test_an_op_a_formula_and_scalars():
    assert ulpbench.accuracy("sqrt", dtype=np.float16).misrounded == 0
    assert ulpbench.accuracy("a*x", "2*x", dtype="f16", scalars={"a": 2}).misrounded == 0
    assert ulpbench.accuracy("a*x", "2*x", dtype="f16", scalars={"a": 3}).misrounded > 60000


def test_a_shared_library_goes_by_its_versioned_name():
    assert ulpbench.accuracy("libm.so.6:sqrtf", "sqrt(x)", samples=1000).misrounded == 0


def test_search_finds_a_cancellation():
    r = ulpbench.search(
        lambda x: np.log(1 + x), "log1p(x)", dtype=np.float64, range=(1e-6, 1), samples=200000
    )
    assert (r.coverage, r.max_ulp > 1e5, r.worst_x < 1e-5) == ("searched", True, True)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: x[1:], "shape"),
        (lambda x: x.sum(), r"shape \(\)"),
        (lambda x: x.astype(np.float32), "returned float32, not float16"),
        (lambda x: None, "NoneType, not an array"),
        (lambda x: (x, x), "2 results for 1"),
    ],
)
def test_a_wrong_result_is_explained(function, message):
    with pytest.raises(ulpbench.InputError, match=message):
        ulpbench.accuracy(function, "x", dtype=np.float16)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_ulps": 1}, "max-ulps"),
        ({"range": (2, 1)}, "range"),
        ({"range": 3}, "low, high"),
        ({"dtype": np.complex64}, "complex64"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ulpbench.accuracy(np.sqrt, "sqrt(x)", **options)


def test_the_functions_exception_reaches_the_caller():
    fault = ZeroDivisionError("mine")

    def broken(_):
        raise fault

    with pytest.raises(ZeroDivisionError) as caught:
        ulpbench.accuracy(broken, "x", dtype=np.float16)
    assert caught.value is fault
    assert ulpbench.accuracy(np.negative, "-x", dtype=np.float16).max_ulp == 0


@pytest.mark.parametrize("function", [np.tanh, "tanh"])
def test_ctrl_c_stops_a_sweep(function, request):
    # A shell starts a background job with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        ulpbench.search(function, "tanh(x)", dtype=np.float64, seconds=60)
    assert ulpbench.accuracy(np.negative, "-x", dtype=np.float16).max_ulp == 0


def test_the_function_runs_on_the_callers_thread_and_may_measure_too():
    def nested(x):
        assert threading.current_thread() is threading.main_thread()
        ulpbench.assert_ulp(x[:4], "x", x=x[:4], max_ulp=0)
        return x

    assert ulpbench.accuracy(nested, "x", dtype=np.float16).max_ulp == 0


def misrounded_negations():
    return ulpbench.accuracy(np.negative, "-x", dtype=np.float16).misrounded


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_measures_too():
    assert misrounded_negations() == 0
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(misrounded_negations).get(120) == 0


def test_saving_loading_and_comparing(tmp_path):
    good = ulpbench.accuracy(np.sqrt, "sqrt(x)", dtype=np.float16, name="root")
    bad = ulpbench.accuracy(
        lambda x: np.sqrt(x) * np.float16(1.01), "sqrt(x)", dtype=np.float16, name="root"
    )
    good.save(tmp_path / "base", charts=False)
    baseline = ulpbench.load(tmp_path / "base")
    assert math.isclose(baseline.max_ulp, good.max_ulp)
    assert ulpbench.compare(baseline, good).verdicts == ["identical"]
    assert ulpbench.compare(baseline, bad).verdicts == ["worse"]
    assert not ulpbench.compare(baseline, bad)
    with pytest.raises(ulpbench.InputError, match="replace"):
        good.renamed("other").save(tmp_path / "base", charts=False)


def test_a_notebook_gets_a_chart_and_the_users_text_as_text():
    r = ulpbench.accuracy(np.sqrt, "sqrt(x)", dtype=np.float16, name="<b>root")
    assert "&lt;b&gt;root" in r._repr_html_()
    assert "<svg" in r.chart()._repr_svg_()


@pytest.mark.parametrize(
    ("function", "ref"),
    [
        (lambda y, x: y - x, "y - x"),
        (lambda a, b: a - b, "x - y"),
        (lambda gate, up: gate - up, "gate - up"),
        (lambda bias, x: bias - x, "bias - x"),
        (lambda dy, y: dy - y, "dy - y"),
        (lambda out, b, c, x, unused=0: np.maximum(out, b) - np.maximum(c, x), None),
    ],
)
def test_a_reference_may_use_the_functions_own_names(function, ref):
    ref = ref or "fmax(out, b) - fmax(c, x)"
    r = ulpbench.accuracy(function, ref, dtype=np.float16, range=(1, 9), samples=2000)
    assert (r.inputs, r.misrounded) == (2000, 0)


def test_types_and_ranges_follow_those_names():
    def scale(y, x, grad):
        assert (y.dtype, x.dtype, grad.dtype) == (np.float32, np.float16, np.int8)
        assert (y.min(), y.max(), grad.min()) == (1, 2, 4)
        return y + x * 0 * grad

    types, ranges = (np.float32, np.float16, np.int8), {"y": (1, 2), "x": (0, 1), "grad": (4, 9)}
    r = ulpbench.accuracy(scale, "y + x*0*grad", dtype=types, range=ranges, samples=2000)
    assert r.max_ulp == 0
    r = ulpbench.accuracy(lambda y: -y, "-y", dtype=np.float16, range={"y": np.array([1, 2])})
    assert (r.coverage, r.inputs, r.max_ulp) == ("exhaustive", 1025, 0)


@pytest.mark.parametrize(("given", "used"), [(1e-8, np.float32(1e-8)), (np.float16(0.1),) * 2])
def test_a_scalar_is_not_narrowed_to_the_arrays_type(given, used):
    scaled = through_f64(lambda x: x * float(used))
    assert ulpbench.accuracy(scaled, "a*x", dtype=np.float16, scalars={"a": given}).misrounded == 0


def test_quantizing_to_int8():
    def quantize(x):
        return np.rint(x).astype(np.int8)

    r = ulpbench.accuracy(quantize, "rint(x)", dtype=np.float16, out_dtype=np.int8, range=(-99, 99))
    assert r.max_ulp == 0


def test_each_result_of_a_tuple_has_its_own_verdict_and_worst_input():
    def three(x):
        return [x, np.where(x == 3, np.nan, x), np.where(x == 5, np.nan, x)]

    r = ulpbench.accuracy(three, ("x", "x", "x"), dtype=np.float16, max_ulp=0, device="cpu:0")
    assert ([part.passed for part in r], r.passed) == ([True, False, False], False)
    assert (r[1].worst_x, r[2].worst_x) == (3, 5)


def test_renaming_a_function_keeps_the_names_of_its_outputs():
    r = ulpbench.accuracy(lambda x: (x, -x), {"same": "x", "minus": "-x"}, dtype=np.float16)
    assert [part.op for part in r.renamed("both")] == ["both.same", "both.minus"]


def test_a_function_is_no_reference():
    with pytest.raises(ulpbench.InputError, match="formula"):
        ulpbench.accuracy(np.sqrt, np.sqrt)
    with pytest.raises(ulpbench.InputError, match="formula"):
        ulpbench.check(1.0, np.sqrt, x=1.0)


def test_a_result_can_be_pickled_and_compared_with_a_folder(tmp_path):
    r = ulpbench.check(np.float32([[1, 2], [3, 5]]), np.float64([[1, 2], [3, 4]]), max_ulp=1)
    copy = pickle.loads(pickle.dumps(r))
    assert (copy.max_ulp, copy.worst_index, copy.passed) == (2**21, (1, 1), False)
    r.save(tmp_path / "base", charts=False)
    assert ulpbench.compare(tmp_path / "base", copy, exact=True)
