import ml_dtypes
import numpy as np
import pytest
import ulpbench

X = np.linspace(0.5, 4, 24, dtype=np.float32).reshape(2, 3, 4)


def off_by(array, index, steps):
    array = array.copy()
    array.view(np.int32)[index] += steps
    return array


def test_a_failure_says_how_many_where_and_what():
    x = np.arange(24, dtype=np.float32).reshape(2, 3, 4) + 8
    got = off_by(off_by(2 * x, (1, 2, 0), 5), (0, 0, 1), 3)
    with pytest.raises(AssertionError) as caught:
        ulpbench.assert_ulp(got, "2*x", x=x, max_ulp=2)
    for part in ("2 of 24", "(1, 2, 0)", "at 28", "got 56.00002", "want 56"):
        assert part in str(caught.value)
    assert ulpbench.assert_ulp(got, "2*x", x=x, max_ulp=5).worst_index == (1, 2, 0)


def test_nans_cannot_pass():
    got = np.full(1000, np.nan, np.float32)
    got[0] = 1
    r = ulpbench.check(got, "x", x=np.ones(1000, np.float32))
    assert (r.max_ulp, r.wrong_nan, r.worst_index) == (np.inf, 999, (1,))
    with pytest.raises(AssertionError, match="999 of 1000"):
        ulpbench.assert_ulp(got, np.ones(1000), atol=1e9)


@pytest.mark.parametrize(
    "view",
    [
        np.transpose,
        np.asfortranarray,
        lambda a: a[::-1, :, ::2],
        lambda a: a.ravel()[::-3],
        lambda a: a.astype(">f4"),
        lambda a: a[1, 2, 3],
    ],
)
def test_any_layout(view):
    got = view(off_by(X * 2, (1, 2, slice(2, 4)), 4))
    r = ulpbench.check(got, "2*x", x=view(X))
    assert (r.max_ulp, r.inputs) == (4, np.size(got))
    assert got[r.worst_index] != 2 * view(X)[r.worst_index]


def test_broadcasting_names_numbers_and_mixed_types():
    bias = np.arange(4, dtype=np.float16)
    r = ulpbench.check(X * 0.5 + bias, "a*value + bias", value=X, bias=bias, a=0.5)
    assert (r.inputs, r.misrounded) == (24, 0)


def test_a_python_number_keeps_the_range_of_f32():
    x = np.float16([60000])
    got = (x.astype(np.float32) * np.float32(1e-8)).astype(np.float16)
    assert ulpbench.check(got, "a*x", x=x, a=1e-8).misrounded == 0


def test_an_array_as_the_reference():
    want = np.sqrt(X.astype(np.float64))
    ulpbench.assert_ulp(np.sqrt(X), want, max_ulp=0.5)
    with pytest.raises(AssertionError, match=r"\(0, 1, 1\)"):
        ulpbench.assert_ulp(off_by(np.sqrt(X), (0, 1, 1), 2), want, max_ulp=1)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
def test_narrow_results(dtype):
    assert ulpbench.check(X.astype(dtype), "x", x=X).misrounded == 0
    assert ulpbench.check((X * 1.2).astype(dtype), "x", x=X).misrounded == 24


def test_integer_arguments():
    n = np.arange(1, 9)
    assert ulpbench.check(np.sqrt(n).astype(np.float32), "sqrt(n)", n=n).misrounded == 0


@pytest.mark.parametrize(
    ("got", "ref", "arguments", "message"),
    [
        (X[0], "x", {"x": X}, "shape"),
        (X, "x*y", {"x": X}, "y"),
        (X, "x", {"x": X, "max_upl": 2}, "max_upl"),
        (X[:0], "x", {"x": X[:0]}, "no results|empty"),
        (X.astype(np.complex64), "x", {"x": X}, "complex64"),
        (np.ma.masked_less(X, 1), "x", {"x": X}, "masked"),
    ],
)
def test_what_cannot_be_checked_is_refused(got, ref, arguments, message):
    with pytest.raises(ulpbench.InputError, match=message):
        ulpbench.check(got, ref, **arguments)


def test_an_assertion_needs_a_limit():
    with pytest.raises(TypeError, match="limit"):
        ulpbench.assert_ulp(X, "x", x=X)
    with pytest.raises(ulpbench.InputError, match="limit"):
        ulpbench.assert_ulp(X, "x*sigmoid(x)", x=X, bounds="cuda")


@pytest.mark.parametrize("name", ["y", "z", "out", "got", "want", "e"])
def test_an_argument_may_have_any_name(name):
    got = off_by(X * 2, (1, 0, 1), 3)
    r = ulpbench.check(got, f"grad*{name}", grad=np.full(4, 2, np.float32), **{name: X})
    assert (r.max_ulp, r.worst_index) == (3, (1, 0, 1))


def test_a_misspelt_limit_beside_an_array_is_refused():
    with pytest.raises(ulpbench.InputError, match="unknown option max_ulps"):
        ulpbench.check(X + 1, X.astype(np.float64), max_ulps=1)


def test_the_worst_input_is_where_the_error_is_infinite():
    got = off_by(X, (0, 0, 1), 2)
    got[1, 1, 1] = np.nan
    r = ulpbench.check(got, "x", x=X)
    assert (r.max_ulp, r.worst_x, r.want, np.isnan(r.got)) == (np.inf, X[1, 1, 1], X[1, 1, 1], True)


@pytest.mark.parametrize("unit", [2.0**-1074, 1.0, 2.0**970])
def test_long_double_judges_f64(unit):
    got = np.array([2.0**52 * unit, -0.0, np.inf, np.nan])
    want = got.astype(np.longdouble)
    want[0] += np.longdouble(unit) * 1.25
    r = ulpbench.check(got, want)
    assert (r.max_ulp, r.misrounded, r.wrong_zero_sign) == (1.25, 1, 0)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int16])
def test_small_integers_saturate_at_their_own_ends(dtype):
    x = np.float32([-1e6, 7.2, 1e6])
    got = np.array([np.iinfo(dtype).min, 7, np.iinfo(dtype).max], dtype)
    assert ulpbench.check(got, "rint(x)", x=x).max_ulp == 0
    assert ulpbench.check(got > 0, "q + k > 1000", q=got, k=1000).max_ulp == 0
