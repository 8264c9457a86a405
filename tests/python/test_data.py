"""Fields and table columns from the files that NumPy, h5py, VTK and spreadsheets write."""

import base64
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import figures, millrace
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkIOXML import vtkXMLImageDataWriter

Z, Y, X = np.indices((3, 4, 5))
VALUES = X + 10 * Y + 50 * Z


def run(initial, status=0):
    Path("case.toml").write_text(f"""
domain = {{ cells = [5, 4, 3], spacing = 1, origin = [-0.5, -0.5, -0.5] }}
solver.time_step = 1
run.steps = 1
field = [{{ name = "u", initial = {initial} }}, {{ name = "error" }}]
kernel = [{{ code = "error = abs(u - x - 10*y - 50*z)" }}]
""")
    return millrace("run", "case.toml", "-o", "out", status=status)


def expect_loaded(initial):
    run(initial)
    assert figures("out")["fields"]["error"]["max"] == 0


def write_vti(name, values, on_cells=False, mode="Appended"):
    image, writer = vtkImageData(), vtkXMLImageDataWriter()
    image.SetDimensions(*(n + on_cells for n in reversed(values.shape)))
    for title, data in (("other", 0 * values), ("T", values)):
        array = numpy_to_vtk(data.ravel(), deep=True)
        array.SetName(title)
        (image.GetCellData() if on_cells else image.GetPointData()).AddArray(array)
    getattr(writer, f"SetDataModeTo{mode}")()
    writer.SetInputData(image)
    writer.SetFileName(name)
    writer.Write()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kind", ["<f2", "<f4", ">f8", "<i8", ">i2", "u1"])
def test_npy(kind, order):
    np.save("u.npy", VALUES.astype(kind, order=order))
    expect_loaded('{ file = "u.npy" }')


@pytest.mark.parametrize("options", [{}, {"compression": "gzip", "chunks": (2, 2, 2)}])
def test_hdf5(options):
    with h5py.File("u.H5", "w") as file:
        file.create_dataset("model/vp", data=VALUES, **options)
        file["other"] = [1]
    expect_loaded('{ file = "u.H5", array = "/model/vp" }')


@pytest.mark.parametrize("mode", ["Appended", "Binary", "Ascii"])
@pytest.mark.parametrize("on_cells", [False, True])
def test_vti(on_cells, mode):
    write_vti("u.vti", VALUES.astype("f4"), on_cells, mode)
    expect_loaded('{ file = "u.vti", array = "T" }')


def save_all(values):
    np.save("u.npy", values)
    with h5py.File("u.h5", "w") as file:
        file["T"] = values
    write_vti("u.vti", values)


FILES = {"u.npy": "", "u.h5": "", "u.vti": ', array = "T"'}


@pytest.mark.parametrize("name", FILES)
def test_another_shape_is_refused_with_both_shapes(name):
    save_all(VALUES.T.astype("f8"))
    said = run(f'{{ file = "{name}"{FILES[name]} }}', status=2).stderr
    assert "[5, 4, 3]" in said and "[3, 4, 5]" in said and "Transpose" in said
    assert not Path("out").exists()


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_short_is_refused(name):
    save_all(VALUES.astype("f8"))
    Path(name).write_bytes(Path(name).read_bytes()[:-150])
    said = run(f'{{ file = "{name}"{FILES[name]} }}', status=2).stderr
    assert name in said and "[3, 4, 5]" in said and "cut short" in said
    assert not Path("out").exists()


@pytest.mark.parametrize("damage", ["ascii", "binary", "piece"])
def test_a_vti_file_that_lacks_values_is_refused_as_a_field_and_as_a_body(damage):
    values = VALUES.astype("f8")
    encoded = base64.b64encode(np.uint32(values.nbytes).tobytes() + values.tobytes()).decode()
    text = encoded[:-8] if damage == "binary" else " ".join(map(str, values.ravel()[:-3]))
    Path("u.vti").write_text(f"""<VTKFile type="ImageData" version="0.1" byte_order="LittleEndian">
<ImageData WholeExtent="0 5 0 4 0 3" Origin="0 0 0" Spacing="1 1 1">
<Piece Extent="0 5 0 4 0 {2 if damage == "piece" else 3}"><CellData>
<DataArray type="Float64" Name="T" format="{"binary" if damage == "binary" else "ascii"}">{text}
</DataArray></CellData></Piece></ImageData></VTKFile>""")
    said = run('{ file = "u.vti" }', status=2).stderr
    assert "cut short" in said and said.count("[3, 4, 5]") == 2
    with Path("case.toml").open("a") as case:
        case.write('body = [{ name = "rock", shape = "image", file = "u.vti" }]')
    said = millrace("check", "case.toml", status=2).stderr
    assert "body.rock" in said and "cut short" in said


@pytest.mark.parametrize("kind", ["c8", "U3", "O", [("a", "f4")]])
def test_values_that_are_no_real_numbers_are_refused(kind):
    np.save("u.npy", VALUES.astype(kind))
    assert run('{ file = "u.npy" }', status=2).stderr.count("[3, 4, 5]") == 2


def test_an_array_must_be_named_among_several():
    write_vti("u.vti", VALUES)
    assert "other, T" in run('{ file = "u.vti" }', status=2).stderr


TABLES = {
    "plain": "time,level,flow\n0,1,10\n2,2,30\n",
    "capitals, quotes and a title": 'Pump 3\n\n"Time","Level","Flow"\n0,1,10\n2,2,30\n',
    "semicolons": "time;level;flow\n0;1;10\n\n2;2;30\n",
    "tabs and units": "time\tlevel\tflow\ns\tm\tl/s\n0\t1\t10\n2\t2\t30\n",
    "a comment": "# time level flow\n0 1 10\n2 2 30\n",
    "an index": ",time,level,flow\n0,0,1,10\n1,2,2,30\n",
}


@pytest.mark.parametrize("text", TABLES.values(), ids=TABLES)
def test_a_column_is_found_by_its_title(text):
    Path("pump.csv").write_text(text)
    run("\"table('pump.csv', 1, 'flow') + table('pump.csv', 1)\"")
    assert figures("out")["fields"]["u"]["max"] == 21.5


def test_a_column_is_found_by_its_number_or_refused():
    Path("pump.csv").write_text(TABLES["plain"])
    assert "flow" in run("\"table('pump.csv', 1, 'flwo')\"", status=2).stderr
    run("\"table('pump.csv', 1, 3)\"")
    assert figures("out")["fields"]["u"]["max"] == 20
