"""Opens this run's last frame in ParaView.

paraview --script=view.py         in a window
pvpython view.py picture.png      into a file
"""

import sys
from pathlib import Path

import numpy as np
from paraview import servermanager, simple
from paraview.servermanager import Proxy
from vtkmodules.util.numpy_support import vtk_to_numpy

FOLDER: str = "."
SERIES: str = "fields.pvd"
COLOUR_BY: str = "velocity"
# The .pvd files of solid bodies, of inverted bodies that hold the fluid, and of wall faces.
SURFACES: list[str] = []
VESSELS: list[str] = []
FACES: list[str] = []
POINT_CLOUDS: list[str] = []
HAS_BODIES_WITHOUT_SURFACES: int = 0
REYNOLDS: float = 0  # 0 if it is not known
FLAT_AXIS: int = -1  # along which the frames are one cell thick
# What the camera frames in a large refined domain, as the lowest and highest x, y and z.
CLOSE_UP: list[float] = []

# The colour map, as position, red, green and blue.
# ParaView's own maps are not used, because their names differ between its versions.
RAMP = [0, 0.27, 0, 0.33, 1, 0.23, 0.32, 0.55, 2, 0.13, 0.57, 0.55, 3, 0.37, 0.79, 0.38]
RAMP += [4, 1, 0.9, 0.14]
GREY, BLACK, WHITE = [0.7, 0.7, 0.7], [0.0, 0, 0], [1.0, 1, 1]


def find_folder() -> Path:
    """Finds the run's folder, which may have moved. ParaView's window may not set __file__."""
    if "__file__" in globals():
        return Path(__file__).resolve().parent
    started = Path("/proc/self/cmdline")
    words = started.read_text(errors="surrogateescape").split("\0") if started.exists() else []
    scripts = [Path(word.removeprefix("--script=")) for word in words if word.endswith("view.py")]
    places = [*(script.parent for script in scripts), Path(), Path(FOLDER)]
    return next((place for place in places if (place / SERIES).exists()), Path(FOLDER)).resolve()


def load(name: str) -> Proxy:
    if not (folder / name).exists():
        raise SystemExit(f"There is no {folder / name}: no frame was written, or it was moved.")
    try:
        return simple.OpenDataFile(str(folder / name))
    except RuntimeError:
        raise SystemExit(f'This ParaView cannot read {name}. Use output.format = "vti".') from None


def show(source: Proxy, colour: str | list[float], **style: str | float) -> None:
    """Shows a source in a plain colour, or coloured by the point array of that name."""
    shown = simple.Show(source, view, **{"Representation": "Surface", **style})
    if isinstance(colour, list):
        shown.ColorArrayName = ["POINTS", ""]
        shown.DiffuseColor = shown.AmbientColor = colour
        return
    simple.ColorBy(shown, ("POINTS", colour))
    colours = simple.GetColorTransferFunction(colour)
    colours.ColorSpace, colours.RGBPoints = "RGB", RAMP
    array = fields.PointData[colour]
    low, high = array.GetRange(-1 if array.GetNumberOfComponents() > 1 else 0)
    colours.RescaleTransferFunction(low, high if high > low else low + 1)
    shown.SetScalarBarVisibility(view, True)
    bar = simple.GetScalarBar(colours, view)
    bar.TitleColor = bar.LabelColor = BLACK
    # ParaView 6.1 changed from the formats of printf to those of std::format.
    bar.RangeLabelFormat = "{:.3g}" if bar.RangeLabelFormat.startswith("{") else "%.3g"
    bar.ScalarBarLength = 0.5
    if min(sizes) == 0 and sizes[0] > 1.2 * max(sizes[1:]):
        bar.Orientation, bar.WindowLocation = "Horizontal", "Lower Center"


def values(source: Proxy, name: str) -> np.ndarray:
    source.UpdatePipeline(time)
    if not is_refined:
        return np.asarray(vtk_to_numpy(servermanager.Fetch(source).GetPointData().GetArray(name)))
    # Fetch drops the boxes of a refined grid.
    boxes = source.GetClientSideObject().GetOutputDataObject(0).NewIterator()
    boxes.InitTraversal()
    parts = []
    while not boxes.IsDoneWithTraversal():
        parts.append(vtk_to_numpy(boxes.GetCurrentDataObject().GetPointData().GetArray(name)))
        boxes.GoToNextItem()
    return np.concatenate(parts)


def join_plane(source: Proxy, normal: int) -> Proxy:
    """Joins the boxes of a refined 2-D run or slice, which are each a few cells thick."""
    low, high = np.reshape(bounds, (3, 2)).T
    cut = simple.Slice(source)
    cut.SliceType.Normal = [float(axis == normal) for axis in range(3)]
    cut.SliceType.Origin = ((low + high) / 2 - 1e-3 * (high - low)).tolist()
    return simple.MergeBlocks(cut)


def find_solids() -> Proxy | None:
    """Returns a source with the array "solid". Without that array, resting cells count as solid."""
    if not HAS_BODIES_WITHOUT_SURFACES:
        return None
    if "solid" in arrays:
        return fields
    if "velocity" not in arrays or fields.PointData["velocity"].GetRange(-1)[1] == 0:
        return None
    return simple.Calculator(fields, ResultArrayName="solid", Function="if(mag(velocity)>0, 0, 1)")


def streamlines(count: int, on_plane: bool) -> Proxy:
    seeds = simple.MaskPoints(fields, RandomSampling=1, MaximumNumberofPoints=count, OnRatio=1)
    seeds.RandomSamplingMode = "Random Sampling"
    flow = fields
    if on_plane:
        parts = [
            f"velocity_{a}*{u}Hat" for a, u, size in zip("XYZ", "ijk", sizes, strict=True) if size
        ]
        flow = simple.Calculator(fields, ResultArrayName="velocity", Function="+".join(parts))
    lines = simple.StreamTracerWithCustomSource(flow, SeedSource=seeds, Vectors="velocity")
    lines.MaximumStreamlineLength = max(sizes)
    if is_refined and on_plane:
        # With the default settings, lines stop where the cells' size changes.
        lines.InterpolatorType = "Interpolator with Cell Locator"
        lines.SurfaceStreamlines = 1
    return lines


def vortices() -> Proxy:
    """Returns the isosurface of the Q criterion at the 90th percentile of its positive values."""
    source = fields
    if "q_criterion" not in arrays:
        source = simple.Gradient(fields, ScalarArray="velocity", ComputeGradient=0)
        source.ComputeQCriterion, source.QCriterionArrayName = 1, "q_criterion"
    q = values(source, "q_criterion")
    level = float(np.quantile(q[q > 0], 0.9)) if (q > 0).any() else 1.0
    return simple.Contour(source, ContourBy="q_criterion", Isosurfaces=[level], ComputeScalars=0)


def show_plane() -> int:
    """Shows a 2-D run or a slice, and returns the axis that is normal to it."""
    show(fields, COLOUR_BY, Ambient=1, Diffuse=0)
    if solids is not None:
        inside = simple.Clip(solids, ClipType="Scalar", Scalars="solid", Value=0.5, Invert=0)
        show(inside, GREY, Ambient=1, Diffuse=0)
    if "velocity" in arrays and not POINT_CLOUDS and sizes.count(0) == 1:
        show(streamlines(60, on_plane=True), WHITE, Opacity=0.6)
    return 2 - sizes[::-1].index(0)


def show_slice(across: int, through: Proxy, opacity: float = 1) -> None:
    through.UpdatePipeline(time)
    low, high = np.reshape(through.GetDataInformation().GetBounds(), (3, 2)).T
    cut = simple.Slice(fields)
    cut.SliceType.Normal = [float(axis == across) for axis in range(3)]
    cut.SliceType.Origin = ((low + high) / 2).tolist()
    show(cut, COLOUR_BY, Ambient=1, Diffuse=0, Opacity=opacity)


def show_volume() -> int:
    """Shows a 3-D run, and returns the axis to look along."""
    is_rock = solids is not None and values(solids, "solid").mean() > 0.2
    bodies = list(surfaces)
    if solids is not None:
        bodies.append(simple.Contour(solids, ContourBy="solid", Isosurfaces=[0.5]))
        show(bodies[-1], GREY, Opacity=0.08 if is_rock else 1)
    if VESSELS and "surface_moving_bodies.pvd" in SURFACES:
        # Streamlines would hide a stirrer.
        show_slice(1, fields, opacity=0.9)
        return 1
    if VESSELS and "velocity" in arrays:
        show(streamlines(1500, on_plane=False), COLOUR_BY)
        return 1
    if not is_rock and ("velocity" in arrays or "q_criterion" in arrays):
        # A sphere sheds no vortices below about Re 300, and the isosurface would only hide it.
        has_steady_wake = bool(bodies) and REYNOLDS < 300
        show(vortices(), COLOUR_BY, Opacity=0.45 if has_steady_wake else 1)
        if has_steady_wake:
            show_slice(1, bodies[0], opacity=0.6)
        if bodies:
            return 1
    # With no body there may be no vortices, so show the plane that holds most of the motion.
    across = int(np.abs(values(fields, "velocity")).mean(0).argmin()) if "velocity" in arrays else 2
    show_slice(across, fields)
    return across


folder = find_folder()
fields = load(SERIES)
view = simple.GetActiveViewOrCreate("RenderView")
scene = simple.GetAnimationScene()
scene.UpdateAnimationUsingDataTimeSteps()
scene.GoToLast()
times = np.atleast_1d(fields.TimestepValues).tolist()
time = max(times, default=0.0)
fields.UpdatePipeline(time)
arrays = fields.PointData.keys()
if COLOUR_BY not in arrays:
    raise SystemExit(f"ParaView finds no frames in {folder}. They are gone, or its path has a \\.")
bounds = fields.GetDataInformation().GetBounds()
sizes = [bounds[2 * axis + 1] - bounds[2 * axis] for axis in range(3)]
is_refined = SERIES.endswith(".series")
if is_refined and FLAT_AXIS >= 0:
    fields = join_plane(fields, FLAT_AXIS)
    fields.UpdatePipeline(time)
    sizes[FLAT_AXIS] = 0
is_flat = min(sizes) == 0
solids = find_solids()
surfaces = [load(name) for name in SURFACES]

facing = show_plane() if is_flat else show_volume()
for surface in surfaces:
    show(surface, BLACK if is_flat else GREY, LineWidth=2)
for name in VESSELS + FACES:
    show(load(name), GREY, Opacity=0.25)
for number, name in enumerate(POINT_CLOUDS):
    colour = [WHITE if is_flat else BLACK, [1, 0.4, 0.1], [0.9, 0.1, 0.6]][number % 3]
    show(load(name), colour, Representation="Points", PointSize=2)
# The label takes the view's time, since ParaView 5.13 gives each VTKHDF frame the time 0.
# A VTKHDF file with one frame has no time at all.
if times:
    view.ViewTime = time
    simple.Show(simple.AnnotateTime(Format="t = {time:.6g}"), view, Color=BLACK, FontSize=14)

view.UseColorPaletteForBackground, view.Background = 0, WHITE
view.OrientationAxesVisibility, view.OrientationAxesLabelColor = (
    int(not is_flat or facing < 2),
    BLACK,
)
view.InteractionMode = "2D" if is_flat else "3D"
picture = [word for word in getattr(sys, "argv", [])[1:2] if not word.startswith("-")]
if picture:
    view.ViewSize = [1000, 600]
simple.Render(view)
front = np.array([[1, 0, 0], [0, -1, 0], [0, 0, 1]][facing])
up = np.array([0, 1, 0] if facing == 2 else [0, 0, 1])
slant = 0 if is_flat else 0.6 * up + 0.5 * np.cross(front, up)
view.CameraFocalPoint, view.CameraViewUp = [0, 0, 0], up.tolist()
view.CameraPosition = (front + slant).tolist()
view.ResetCamera(CLOSE_UP or True)
if CLOSE_UP:
    view.GetActiveCamera().Zoom(1.7)
if not is_flat:
    # The outline comes last, so that the camera frames the contents and not the whole box.
    view.GetActiveCamera().Zoom(0.85)
    show(fields, BLACK, Representation="Outline")
if picture:
    simple.SaveScreenshot(picture[0], view)
