import threading

import numpy as np
import pytest

import kiln

rng = np.random.default_rng(1)


def test_evaluate_broadcasts_and_stays_in_the_library(arrays):
    x, y = rng.random((3, 1, 5)), rng.random((4, 1))
    given = arrays.make(x)
    for _ in range(40):  # Through both tiers.
        result = kiln.evaluate("a*x + sqrt(y)", a=2.0, x=given, y=arrays.make(y))
        assert type(result) is type(given)
        assert str(result.device) == str(given.device)
        np.testing.assert_array_equal(arrays.to_numpy(result), 2 * x + np.sqrt(y))


@pytest.mark.parametrize(
    ("dtype", "result"), [("f4", "f4"), ("f8", "f8"), ("i4", "f8"), ("i8", "f8"), ("u1", "f8"), ("?", "f8")]
)
def test_element_types(arrays, dtype, result):
    x = np.array([0, 1, 3]).astype(dtype)
    values = arrays.to_numpy(kiln.evaluate("x*big/big/2", x=arrays.make(x), big=np.float64(2.0**200)))
    assert values.dtype == result
    np.testing.assert_array_equal(values, x / 2)


def test_views_empty_arrays_and_those_without_axes(arrays):
    x = rng.random((6, 7))
    views = [lambda a: a.T, lambda a: a[1::2, 2:5], lambda a: a[:0], lambda a: a[2, 3]]
    if "torch" not in arrays.name:
        views.append(lambda a: a[::-1, ::-2])
    for view in views:
        result = kiln.evaluate("-x", x=view(arrays.make(x)))
        np.testing.assert_array_equal(result if type(result) is float else arrays.to_numpy(result), -view(x))


def test_out_is_written_in_place(arrays):
    x = arrays.make(np.arange(6.0).reshape(2, 3))
    if "jax" in arrays.name:
        with pytest.raises(TypeError, match="can be written"):
            kiln.evaluate("x", x=x, out=x)
        return
    assert kiln.evaluate("2*x", x=x, out=x) is x
    kiln.evaluate("[a + b, 7]", a=x[:, 0], b=1, out=(x[:, 1], x[:, 2]))
    assert arrays.to_numpy(x).tolist() == [[0, 1, 7], [6, 7, 7]]
    with pytest.raises(kiln.Error, match="may overlap"):
        kiln.evaluate("x", x=x[0, :2], out=x[0, 1:])
    with pytest.raises(kiln.Error, match=r"'out' has the shape \(3,\), but the result has \(2, 3\)"):
        kiln.evaluate("x", x=arrays.make(np.ones((2, 3))), out=x[0])


def test_reusable_formulas_grids_and_reductions(arrays):
    wave = kiln.Formula("a*x + t", ["x", "t"], {"a": 2})
    x = arrays.make([1.0, 2.0, 3.0])
    assert arrays.to_numpy(wave(x, t=1)).tolist() == [3, 5, 7]
    wave.set(a=10)
    assert wave.reduce("sum", x, 0.5) == 61.5
    assert wave(1, 2) == 12
    grid = wave.grid(x=(0, 1, 3), t=(1, 2, 2), like=x)
    assert type(grid) is type(x)
    assert arrays.to_numpy(grid).tolist() == [[1, 6, 11], [2, 7, 12]]


def test_convert(arrays):
    x = np.arange(15.0).reshape(5, 3)
    columns = kiln.convert(arrays.make(x), kiln.Layout.aos(), kiln.Layout.soa(), components=3)
    np.testing.assert_array_equal(arrays.to_numpy(columns), x.T.ravel())
    tiles = kiln.convert(columns, kiln.Layout.soa(), kiln.Layout.tiled(4), components=3)
    back = kiln.convert(tiles, kiln.Layout.tiled(4), kiln.Layout.aos(), components=3, sites=5)
    np.testing.assert_array_equal(arrays.to_numpy(back), x.ravel())
    with pytest.raises(kiln.Error, match="give sites="):
        kiln.convert(columns, kiln.Layout.soa(), kiln.Layout.aos(), components=4)


def test_plain_values():
    assert kiln.evaluate("[a + b, pi]", a=np.float32(0.5), b=True) == (1.5, np.pi)
    assert kiln.evaluate("x/2", x=[[1, 2]]).tolist() == [[0.5, 1]]
    assert kiln.evaluate("x", x=10**30) == 1e30
    assert kiln.grid("x + y", y=(0, 10, 2), x=(1, 3, 3)).tolist() == [[1, 11], [2, 12], [3, 13]]
    frozen = np.broadcast_to(np.arange(2.0), (2, 2))
    assert kiln.evaluate("x + 1", x=frozen).tolist() == [[1, 2], [1, 2]]
    whole = kiln.Formula("n // d", ["n", "d"], integer=True)
    assert whole(np.array([2**62 + 1, -7]), 2).tolist() == [2**61, -4]
    with pytest.raises(kiln.Error, match="division by zero") as caught:
        whole(np.array([1]), 0)
    assert caught.value.kind == "arithmetic"


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: kiln.evaluate("x +", x=1), kiln.Error, "line 1"),
        (lambda: kiln.evaluate("radus", radius=1), kiln.Error, "did you mean 'radius'"),
        (lambda: kiln.evaluate("x + y", x=np.ones(2), y=np.ones(3)), kiln.Error, r"'y' has the shape \(3,\)"),
        (lambda: kiln.evaluate("x", x=np.ones(2, complex)), TypeError, "'x' must hold float64"),
        (lambda: kiln.evaluate("x", x=np.ones(2, ">f8")), TypeError, "byte order"),
        (lambda: kiln.evaluate("x", x="1"), TypeError, "'x' must be a number or an array"),
        (lambda: kiln.evaluate("x", x=None), TypeError, "'x' must be a number or an array"),
        (lambda: kiln.evaluate("x", x=np.ma.array([1.0], mask=[True])), TypeError, "lose its mask"),
        (lambda: kiln.evaluate("1", out=np.broadcast_to(np.ones(2), (2,))), TypeError, "writable"),
        (lambda: kiln.evaluate("1", out=[0.0]), TypeError, "can be written"),
        (lambda: kiln.grid("x", x=(0, 1, 2.5)), kiln.Error, "a whole count"),
        (lambda: kiln.Formula("x", ["x"])(), TypeError, "'x' is missing"),
        (lambda: kiln.Formula("x", ["x"])(1, x=1), TypeError, "'x' twice"),
        (lambda: kiln.Formula("1").set(a=1), kiln.Error, "no constant 'a'"),
        (lambda: kiln.Engine("gpu"), kiln.Error, "must be one of auto, cuda, host"),
    ],
)
def test_mistakes(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_an_engine_of_ones_own():
    engine = kiln.Engine("host", mode="jit")
    formula = kiln.Formula("x*c", ["x"], {"c": 1}, engine=engine)
    for c in range(3):
        formula.set(c=c)
        assert formula(np.ones(2)).tolist() == [c, c]
    assert (engine.compiled + engine.cache_hits, engine.device) == (1, None)


def test_other_threads_run_during_a_call():
    x = np.zeros(1 << 21)
    slow = kiln.Formula("1 + jn(9, x + 30) * 0", ["x"])
    worker = threading.Thread(target=lambda: slow(x, out=x))
    worker.start()
    seen_under_way = False
    while worker.is_alive():
        seen_under_way |= x[0] == 1 and x[-1] == 0
    assert seen_under_way
    assert x.min() == 1


def test_calls_follow_the_librarys_current_stream():
    cupy = pytest.importorskip("cupy")
    torch = pytest.importorskip("torch")
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.zeros(1 << 26)
        for _ in range(20):
            x += 1
            x = kiln.evaluate("x + 1", x=x)
        assert float(x.min()) == 40
    with torch.cuda.stream(torch.cuda.Stream()):
        y = torch.zeros(1 << 26, device="cuda")
        for _ in range(20):
            y = kiln.evaluate("y + 1", y=y + 1)
        assert float(kiln.evaluate("y + x", y=y, x=x).min()) == 80
    with pytest.raises(kiln.Error, match="'x' is on GPU 0, but 'y' is on the host"):
        kiln.evaluate("x + y", x=x, y=np.ones(2))


def test_gradients_are_not_dropped_silently():
    torch = pytest.importorskip("torch")
    with pytest.raises(TypeError, match="no gradients"):
        kiln.evaluate("x", x=torch.ones(2, requires_grad=True))


def test_diff():
    x = np.linspace(0, 1, 5)
    assert np.allclose(kiln.evaluate("diff(a*sin(x), x)", a=2.0, x=x), 2 * np.cos(x))
