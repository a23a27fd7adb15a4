"""VTK's own reader on what a case writes."""

import numpy as np
import pytest

import kiln

hdf = pytest.importorskip("vtkmodules.vtkIOHDF")
numpy_support = pytest.importorskip("vtkmodules.util.numpy_support")

CASE = """
units = { origin = [-1, 2, 3], size = [1.5, 1, 0.5], resolution = 4, speed = 1, viscosity = 0.1 }
lattice = { descriptor = "D3Q19" }
initial.velocity = ["0.1*y*z", "0.2*x", "0.1*x*y"]
run.steps = 7
checkpoint.file = "state.h5"
fields.place = "[x, y, z]"
output = [{ file = "flow.vtkhdf", fields = ["velocity", "pressure", "place"], every = 3 },
          { file = "{field}_{step}.npy", fields = ["velocity", "pressure"], every = 3 }]
"""


def run(tmp_path, settings, **options):
    (tmp_path / "case.toml").write_text(CASE)
    kiln.run(tmp_path / "case.toml", settings, **options)
    reader = hdf.vtkHDFReader()
    reader.SetFileName(str(tmp_path / "flow.vtkhdf"))
    reader.UpdateInformation()
    return reader


def at_step(reader, step):
    reader.SetStep(step)
    reader.Update()
    image = reader.GetOutput()
    data = image.GetPointData()
    names = [data.GetArrayName(n) for n in range(data.GetNumberOfArrays())]
    return image, {name: numpy_support.vtk_to_numpy(data.GetArray(name)) for name in names}


def test_values_origin_spacing_and_times(tmp_path):
    run(tmp_path, ["run.steps=4"])
    reader = run(tmp_path, [], resume=True)
    assert reader.GetNumberOfSteps() == 3
    for number, step in enumerate([3, 6, 7]):
        image, arrays = at_step(reader, number)
        assert reader.GetTimeValue() == pytest.approx(step * 0.05 * 0.125)
        assert image.GetDimensions() == (12, 8, 4)
        assert image.GetOrigin() == (-0.9375, 2.0625, 3.0625)
        assert image.GetSpacing() == (0.125,) * 3
        assert np.array_equal(arrays["pressure"], np.load(tmp_path / f"pressure_{step}.npy").ravel())
        assert np.array_equal(arrays["velocity"].T, np.load(tmp_path / f"velocity_{step}.npy").reshape(3, -1))
    with pytest.raises(kiln.Error, match="exists already"):
        run(tmp_path, [])


FLAT = ["lattice.descriptor=D2Q9", "units.origin=[-1,2]", "initial=", "fields.place='[x, y]'"]


@pytest.mark.parametrize(
    "settings",
    [
        ["output[0].slice={x=0}"],
        ["output[0].slice={y=2.4}"],
        ["output[0].slice={z=3.2}", "lattice.precision=f32"],
        ["units.size=[1.5,1,0.125]", "units.length=0.5"],
        ["units.size=[1.5,0.125,0.5]", "units.length=0.5"],
        ["units.size=[0.125,5,0.125]", "units.length=0.5"],
        ["units.resolution=64", "run.steps=1"],
        [*FLAT, "units.size=[1.5,0.5]"],
    ],
)
def test_each_value_lies_at_its_point(tmp_path, settings):
    image, arrays = at_step(run(tmp_path, [*settings, "checkpoint="]), 0)
    count = image.GetNumberOfPoints()
    assert count == len(arrays["place"]) > 30
    for point in range(0, count, 1 + count // 500):
        assert image.GetPoint(point) == pytest.approx(arrays["place"][point], abs=1e-6)
