"""Images as scanners and libraries write them, and sound files in formats that are not read."""

import gzip
import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from support import ROOT, millrace, sets
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader

SAMPLES = ROOT / "tests/fixtures/files"
# No two axes or corners are alike, so a turned or mirrored image shows.
SOLID = np.random.default_rng(1).random((6, 18, 21)) < 0.2
BYTES = SOLID.astype("u1")
PAGE = BYTES[0]


def case(file, *settings):
    Path("case.toml").write_text(
        f"fluid.kinematic_viscosity = 1\nrun.steps = 1\noutput.fields = ['solid']\n"
        f"body = [{{ name = 'rock', shape = 'image', file = '{file}' }}]\n"
    )
    return ["case.toml", *sets("solver.time_step=1e-14", *settings)]


def read(file, *settings):
    """The solid cells, as [z, y, x], and the image that holds them."""
    millrace("run", *case(file, *settings), "-o", "out", "--overwrite")
    reader = vtkXMLImageDataReader(file_name="out/fields/fields_000000001.vti")
    reader.Update()
    image = reader.GetOutput()
    cells = vtk_to_numpy(image.GetPointData().GetArray("solid"))
    return cells.reshape(image.GetDimensions()[::-1]) != 0, image


def solids(file, *settings):
    return read(file, "body.rock.voxel_size=1e-5", *settings)[0]


def refusal(file, *settings):
    arguments = case(file, "body.rock.voxel_size=1e-5", *settings)
    return millrace("check", *arguments, status=2).stderr


def tiff(values, **options):
    tifffile.imwrite("a.tif", values, **{"photometric": "minisblack", **options})
    return "a.tif"


def packed_tiff(page, bits):
    """tifffile needs a further library to pack bits, so this relabels a file of bytes."""
    rows = np.packbits(
        (page[..., None] >> np.arange(bits)[::-1] & 1).reshape(len(page), -1), axis=1
    )
    with tifffile.TiffFile(tiff(rows, metadata=None), mode="r+b") as file:
        file.pages[0].tags["ImageWidth"].overwrite(page.shape[1])
        file.pages[0].tags["BitsPerSample"].overwrite(bits)
    return "a.tif"


def with_header(name, header, data=b""):
    Path(name).write_bytes(header.encode() + data)
    return name


def metaimage(data, more="", kind="UCHAR"):
    header = (
        f"NDims = 3\nDimSize = 21 18 6\n{more}ElementType = MET_{kind}\nElementDataFile = LOCAL\n"
    )
    return with_header("a.mha", header, data)


def nrrd(data, more="", kind="uchar", encoding="raw"):
    header = f"NRRD0004\ntype: {kind}\ndimension: 3\nsizes: 21 18 6\nencoding: {encoding}\n{more}\n"
    return with_header("a.nrrd", header, data)


def npy(values):
    np.save("a.npy", values)
    return "a.npy"


def stack(extension, convert):
    for z, page in enumerate(BYTES):
        convert(Image.fromarray(255 * page)).save(f"s{z + 7}.{extension}")
    return f"s*.{extension}"


def labelled(picture):
    result = Image.fromarray(np.asarray(picture) // 255).convert("P")
    result.putpalette([200, 0, 0, 0, 0, 200])
    return result


VOLUMES = {
    "tiles": lambda: tiff(BYTES, tile=(16, 16), compression="zlib"),
    "64 bits, big-endian": lambda: tiff(SOLID.astype("i8"), byteorder=">", bigtiff=True),
    "half floats": lambda: tiff(SOLID.astype("f2")),
    "one bit in tiles": lambda: tiff(SOLID, tile=(16, 16)),
    "black and white in colour": lambda: tiff(np.stack([255 * BYTES] * 3, -1), photometric="rgb"),
    "separate colours": lambda: tiff(
        np.stack([BYTES] * 3, 1), photometric="rgb", planarconfig="separate", rowsperstrip=5
    ),
    "one directory": lambda: tiff(SOLID.astype("u2"), truncate=True, byteorder=">"),
    "one directory of ImageJ": lambda: tiff(BYTES, truncate=True, imagej=True),
    "pages labelled as channels": lambda: tiff(BYTES, imagej=True),
    "a label for each grain": lambda: tiff(BYTES * np.uint8(7)),
    "npy": lambda: npy(SOLID),
    "npy in Fortran's order": lambda: npy(np.asfortranarray(SOLID.astype(">f4"))),
    "mha": lambda: metaimage(
        SOLID.astype(">i2").tobytes(), "ElementByteOrderMSB = True\n", "SHORT"
    ),
    "compressed mha": lambda: metaimage(zlib.compress(BYTES.tobytes()), "CompressedData = True\n"),
    "mirrored mha": lambda: metaimage(
        BYTES[:, ::-1, ::-1].tobytes(), "TransformMatrix = -1 0 0 0 -1 0 0 0 1\n"
    ),
    "nrrd": lambda: nrrd(SOLID.astype(">f8").tobytes(), "endian: big\n", "double"),
    "compressed nrrd": lambda: nrrd(gzip.compress(BYTES.tobytes()), encoding="gzip"),
    **{
        f"{extension} in mode {mode}": lambda e=extension, m=mode: stack(e, lambda p: p.convert(m))
        for extension, modes in {"png": "1 L LA P RGB RGBA I;16", "bmp": "1 L P RGB RGBA"}.items()
        for mode in modes.split()
    },
    "png of labels": lambda: stack("png", labelled),
}


@pytest.mark.parametrize("way", VOLUMES)
def test_each_way_of_saving_gives_the_same_voxels(way):
    np.testing.assert_array_equal(solids(VOLUMES[way]()), SOLID)


@pytest.mark.parametrize("bits", [2, 4, 12])
def test_packed_values(bits):
    values = np.where(PAGE, 2**bits - 2, 1)
    found = solids(
        packed_tiff(values, bits), f"body.rock.solid_range=[{2**bits - 2},{2**bits - 2}]"
    )
    np.testing.assert_array_equal(found[0], SOLID[0])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_tiff_is_turned_as_a_viewer_turns_it(orientation):
    file = tiff(PAGE, extratags=[(274, "H", 1, orientation)])
    # From section 8 of the TIFF 6.0 specification.
    page = SOLID[0].T if orientation > 4 else SOLID[0]
    flips = [(), (1,), (0, 1), (0,)][(orientation - 1) % 4]
    np.testing.assert_array_equal(solids(file)[0], np.flip(page, flips))


THICK = {
    "ImageJ": lambda: tiff(
        BYTES,
        imagej=True,
        resolution=(0.1, 0.1),
        metadata={"axes": "ZYX", "spacing": 20, "unit": "um"},
    ),
    "OME": lambda: tiff(
        BYTES,
        ome=True,
        metadata={"axes": "ZYX", "PhysicalSizeX": 10, "PhysicalSizeY": 10, "PhysicalSizeZ": 20},
    ),
    "mha": lambda: metaimage(BYTES.tobytes(), "ElementSpacing = 1e-5 1e-5 2e-5\n"),
    "nrrd in two units": lambda: nrrd(
        BYTES.tobytes(), 'spacings: 10 10 0.02\nunits: "um" "um" "mm"\n'
    ),
    "nrrd": lambda: nrrd(
        BYTES.tobytes(),
        'space directions: (0.01,0,0) (0,0.01,0) (0,0,0.02)\nspace units: "mm" "mm" "mm"\n',
    ),
}


@pytest.mark.parametrize("way", THICK)
def test_thick_slices_keep_their_thickness(way):
    found, image = read(THICK[way]())
    np.testing.assert_array_equal(found, SOLID.repeat(2, axis=0))
    assert image.GetSpacing()[2] == pytest.approx(1e-5)


def test_a_case_may_give_each_edge():
    found, _ = read(npy(SOLID), "body.rock.voxel_size=[3e-5,1e-5,2e-5]")
    np.testing.assert_array_equal(found, SOLID.repeat(2, axis=0).repeat(3, axis=2))


def test_a_header_places_the_centre_of_the_first_voxel():
    _, image = read(
        metaimage(BYTES.tobytes(), "ElementSpacing = 1e-5 1e-5 1e-5\nOffset = 1e-3 0 -2e-3\n")
    )
    assert image.GetOrigin() == pytest.approx((1e-3, 0, -2e-3), abs=1e-12)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        (name, 192)
        for name in (
            "int64.tif",
            "tiled.tif",
            "one_directory.tif",
            "a.npy",
            "a.mhd",
            "a.nrrd",
            "s*.png",
        )
    ]
    + [("rgba.tif", 32)],
)
def test_the_samples(name, count):
    assert solids(SAMPLES / "images" / name).sum() == count


def test_a_grey_scan_gets_a_range_that_segments_it():
    scan = SAMPLES / "images/grey.tif"
    suggested = refusal(scan).split("solid_range = ")[1].rstrip(".\n")
    assert solids(scan, f"body.rock.solid_range={suggested}").sum() == 192


def test_a_stack_has_one_meaning_for_its_palette():
    for z, page in enumerate([0 * PAGE, PAGE]):
        picture = Image.fromarray(page).convert("P")
        picture.putpalette([255, 255, 255, 255, 0, 0])
        picture.save(f"s{z}.png")
    np.testing.assert_array_equal(solids("s*.png"), [0 * PAGE, PAGE])
    Image.fromarray(PAGE).save("s_preview.png")
    assert "also matches s_preview.png" in refusal("s*.png")


def test_a_grey_scan_is_noticed_when_it_is_masked_and_enlarged():
    scan = np.pad(np.random.default_rng(1).integers(1, 7, (20, 20)), 4)
    assert "not segmented" in refusal(npy(scan.repeat(2, axis=0).repeat(2, axis=1)))


def test_many_labels_are_no_grey_scan():
    grains = np.arange(40, dtype="u1").reshape(5, 8).repeat(4, axis=0).repeat(4, axis=1) * 7 % 31
    np.testing.assert_array_equal(solids(npy(grains))[0], grains > 0)


def huge_png():
    picture = io.BytesIO()
    Image.fromarray(PAGE).save(picture, "png")
    header = b"IHDR" + struct.pack(">II", 900_000, 900_000) + picture.getvalue()[24:29]
    start = picture.getvalue()[:12] + header + struct.pack(">I", zlib.crc32(header))
    return with_header("a.png", "", start + picture.getvalue()[33:])


REFUSED = {
    "2 channels": lambda: SAMPLES / "images/two_channels.tif",
    "3 times": lambda: tiff(np.stack([BYTES] * 3), imagej=True, metadata={"axes": "TZYX"}),
    "a fourth axis": lambda: tiff(np.stack([BYTES] * 2)),
    "has colours": lambda: tiff(np.stack([BYTES, BYTES, 0 * BYTES], -1), photometric="rgb"),
    "transparent": lambda: tiff(np.stack([0 * BYTES] * 3 + [BYTES], -1), photometric="rgb"),
    "solid_range = [2, 2]": lambda: npy(BYTES + 1),
    "its shape is (2, 6, 18, 21)": lambda: npy(np.stack([BYTES] * 2)),
    "axes are turned": lambda: metaimage(
        BYTES.tobytes(), "TransformMatrix = .8 .6 0 -.6 .8 0 0 0 1\n"
    ),
    "holds 4536": lambda: metaimage(SOLID.astype("u2").tobytes()),
    "cut short": lambda: nrrd(gzip.compress(BYTES.tobytes())[:-30], encoding="gzip"),
    "too many": lambda: with_header(
        "a.mhd",
        "NDims = 3\nDimSize = 99999 99999 99999\nElementType = MET_UCHAR\nElementDataFile = no",
    ),
    "damaged": huge_png,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_would_be_misread_is_refused(cause):
    assert cause in refusal(REFUSED[cause]())


@pytest.mark.parametrize(
    ("shape", "name", "start", "named"),
    [
        ("image", "a.jpg", b"\xff\xd8\xff\xe0", "JPEG"),
        ("image", "a.tif", bytes(128) + b"DICM", "DICOM"),
        ("image", "a.nii.gz", gzip.compress(bytes(400)), "NIfTI"),
        ("image", "a.tif", b"\x89PNG\r\n", "extension .png"),
        ("image", "a.tif.gz", gzip.compress(bytes(400)), "Unpack it"),
        ("mesh", "a.step", b"ISO-10303-21;", "STEP"),
        ("mesh", "a.stl", b"ISO-10303-21;", "STEP"),
        ("mesh", "a.3mf", b"PK\x03\x04", "3MF"),
        ("mesh", "a.stl", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ("mesh", "a.vtk", b"# vtk DataFile Version 3.0", "legacy VTK"),
        ("airfoil", "a.xlsx", b"PK\x03\x04\0", "as CSV"),
    ],
)
def test_a_format_that_is_not_read_is_named_and_not_called_damaged(shape, name, start, named):
    Path(name).write_bytes(start + b" " * 200)
    body = f"body=[{{name='a',shape='{shape}',file='{name}'}}]"
    message = millrace("check", "cavity", *sets(body), status=2).stderr
    assert named in message and "damaged" not in message and "cut short" not in message
