"""Each framework on each device. Those that this machine lacks are skipped."""

import numpy as np
import pytest
import ulpbench


@pytest.fixture(params=["torch cpu", "torch cuda", "jax.numpy cpu", "jax.numpy cuda", "cupy cuda"])
def place(request):
    name, device = request.param.split()
    module = pytest.importorskip(name)
    if device == "cuda":
        try:
            ulpbench.accuracy("-x", dtype="f16", device="cuda")
        except ulpbench.Error as error:
            pytest.skip(str(error))
    return module, device


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_every_bit_arrives_and_returns(place, dtype):
    module, device = place
    if not hasattr(module, dtype):
        pytest.skip(f"no {dtype}")
    inputs = {"samples": 100000} if dtype == "float32" else {}
    r = ulpbench.accuracy(lambda x: x, "x", dtype=getattr(module, dtype), device=device, **inputs)
    assert r.digest == ulpbench.accuracy("x", dtype=dtype, **inputs).digest


def test_the_function_gets_its_frameworks_arrays(place):
    module, device = place

    def strided(x):
        assert type(x).__module__[:3] == module.__name__[:3]
        return module.stack([x, -x], 1)[:, 1]

    r = ulpbench.accuracy(strided, "-x", dtype=module.float32, device=device, range=(1, 2))
    assert (r.inputs, r.max_ulp) == (2**23 + 1, 0)


def test_arrays_are_checked_where_they_are(place):
    module, device = place
    x = module.asarray(np.float32([[1, 2], [3, 4]]))
    x = x.to(device).requires_grad_() if module.__name__ == "torch" else x
    assert ulpbench.check((x * 2).T, "2*x", x=x.T).max_ulp == 0
    assert ulpbench.check(x.T, "x", x=x).misrounded == 2


def test_torch_narrow_types_and_gradients():
    torch = pytest.importorskip("torch")
    x = torch.linspace(1, 2, 50)
    assert ulpbench.check(x.bfloat16(), "x", x=x).misrounded == 0
    assert ulpbench.check((x + 0.1).bfloat16(), "x", x=x).misrounded == 50

    def gradient(x):
        return torch.autograd.grad(x.requires_grad_().square().sum(), x)[0]

    assert ulpbench.accuracy(gradient, "2*x", dtype=torch.float16).misrounded == 0


def test_torch_on_a_stream_of_its_own():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("no GPU")

    def late(x):
        torch.cuda._sleep(10**7)
        return -x

    with torch.cuda.stream(torch.cuda.Stream()):
        r = ulpbench.accuracy(late, "-x", dtype=torch.float32, device="cuda", range=(1, 2**60))
    assert r.max_ulp == 0


def test_jax_does_not_narrow_f64_unseen():
    jnp = pytest.importorskip("jax.numpy")
    with pytest.raises(ulpbench.InputError, match="jax_enable_x64"):
        ulpbench.accuracy(jnp.sin, "sin(x)", dtype=jnp.float64, samples=1000)
