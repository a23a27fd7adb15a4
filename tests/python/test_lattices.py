import numpy as np
import pytest

import kiln


def test_couette_flow_is_linear():
    lid = kiln.Boundary("wall", face="y+", velocity=("speed", 0))
    flow = kiln.Lattice("D2Q9", (4, 8), periodic="x", omega=1, boundaries=[lid], constants={"speed": 0.1})
    flow.set(speed=0.04)
    flow.step(1500)
    assert flow.time == 1500
    assert flow.velocity().shape == (2, 8, 4)
    np.testing.assert_allclose(flow.velocity()[0, :, 0], 0.04 * (np.arange(8) + 0.5) / 8, rtol=1e-9)
    assert flow.reduce("mean", "[rho, ux]") == pytest.approx((1, 0.02))


def test_fields_and_results_are_the_librarys_arrays(arrays):
    start = 1 + np.arange(24.0).reshape(2, 3, 4) / 1000
    given = arrays.make(start)
    flow = kiln.Lattice("D3Q19", (4, 3, 2), viscosity=0.1, density="start", fields={"start": given})
    density = flow.density(like=given)
    assert type(density) is type(given)
    np.testing.assert_allclose(arrays.to_numpy(density), start, rtol=1e-14)
    np.testing.assert_allclose(flow.read("[x, rho - start]")[1], 0, atol=1e-14)
    with pytest.raises(kiln.Error, match=r"must end in \(2, 3, 5\)"):
        kiln.Lattice("D3Q19", (5, 3, 2), viscosity=0.1, fields={"start": given})


def test_a_divergence_is_an_error():
    flow = kiln.Lattice("D2Q9", (8, 8), periodic="xy", omega=1, force=(0.5, 0))
    flow.step(10)
    with pytest.raises(kiln.Error, match="diverged") as caught:
        flow.density()
    assert caught.value.kind == "diverged"
    with pytest.raises(kiln.Error, match="cannot take -1 steps"):
        flow.step(-1)


def test_cases(tmp_path):
    case = tmp_path / "case.toml"
    case.write_text(
        'lattice = { descriptor = "D2Q9", size = [6, 5] }\nfluid = { omega = 1, force = [1e-4, 0] }\n'
        'run.steps = 7\n[[output]]\nfields = ["velocity"]\nfile = "{field}.npy"\n'
    )
    by_hand = kiln.load_case(case)
    by_hand.step(9)
    assert kiln.run(case, ["run.steps=9"]).time == 9
    np.testing.assert_array_equal(np.load(tmp_path / "velocity.npy"), by_hand.velocity())
