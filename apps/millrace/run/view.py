"""Opens this run's last frame in ParaView. Millrace writes it afresh with each run.

paraview --script=view.py         in a window
pvpython view.py picture.png      into a file
"""

import sys
from pathlib import Path
from typing import Any

from paraview import simple
from vtkmodules.util.numpy_support import vtk_to_numpy

FOLDER: str = "."
SERIES: str = "fields.pvd"
COLOUR_BY: str = "velocity"
BODIES: list[str] = []
WALLS: list[str] = []
PARTICLES: list[str] = []

# Place, red, green and blue. The names of ParaView's own maps differ between its versions.
RAMP = [0, 0.27, 0, 0.33, 1, 0.23, 0.32, 0.55, 2, 0.13, 0.57, 0.55, 3, 0.37, 0.79, 0.38, 4, 1, 0.9, 0.14]
GREY, BLACK, WHITE = [0.7, 0.7, 0.7], [0, 0, 0], [1, 1, 1]
# The folder may have been moved, but ParaView's window does not always say where a script is.
here = Path(globals().get("__file__", "")).resolve().parent
folder = here if (here / SERIES).exists() and "__file__" in globals() else Path(FOLDER)
view = simple.GetActiveViewOrCreate("RenderView")


def load(name: str) -> Any:
    return simple.OpenDataFile(str(folder / name))


def show(source: Any, colour: str | list[Any], **style: Any) -> Any:
    """In a plain colour, or by the point array of that name."""
    shown = simple.Show(source, view, **{"Representation": "Surface", **style})
    if isinstance(colour, list):
        shown.ColorArrayName, shown.DiffuseColor, shown.AmbientColor = ["POINTS", ""], colour, colour
        return shown
    simple.ColorBy(shown, ("POINTS", colour))
    colours = simple.GetColorTransferFunction(colour)
    colours.ColorSpace, colours.RGBPoints = "RGB", RAMP
    array = fields.PointData[colour]
    colours.RescaleTransferFunction(*array.GetRange(-1 if array.GetNumberOfComponents() > 1 else 0))
    shown.SetScalarBarVisibility(view, True)
    bar = simple.GetScalarBar(colours, view)
    bar.TitleColor = bar.LabelColor = BLACK
    bar.RangeLabelFormat, bar.ScalarBarLength = "%.3g", 0.5
    if min(sizes) == 0 and sizes[0] > 1.2 * max(sizes[1:]):
        bar.Orientation, bar.WindowLocation = "Horizontal", "Lower Center"
    return shown


def fluid_or_solid(source: Any, solid: int) -> Any:
    return simple.Clip(source, ClipType="Scalar", Scalars="solid", Value=0.5, Invert=1 - solid)


def streamlines(count: int) -> Any:
    seeds = simple.MaskPoints(fields, RandomSampling=1, MaximumNumberofPoints=count)
    seeds.OnRatio = 1
    seeds.RandomSamplingMode = "Random Sampling"
    lines = simple.StreamTracerWithCustomSource(fields, SeedSource=seeds, Vectors="velocity")
    lines.MaximumStreamlineLength = max(sizes)
    return lines


def vortices() -> Any:
    """Where rotation outweighs strain the most."""
    source = fields
    if "q_criterion" not in arrays:
        source = simple.Gradient(fields, ScalarArray="velocity", ComputeGradient=0)
        source.ComputeQCriterion, source.QCriterionArrayName = 1, "q_criterion"
    source.UpdatePipeline(time)
    q = vtk_to_numpy(source.GetClientSideObject().GetOutputDataObject(0).GetPointData().GetArray("q_criterion"))
    q = q[q > 0]
    q.sort()
    level = float(q[int(0.9 * len(q))]) if len(q) else 0.0
    return simple.Contour(source, ContourBy="q_criterion", Isosurfaces=[level], ComputeScalars=0)


fields = load(SERIES)
scene = simple.GetAnimationScene()
scene.UpdateAnimationUsingDataTimeSteps()
scene.GoToLast()
time = scene.AnimationTime
fields.UpdatePipeline(time)
arrays = fields.PointData.keys()
bounds = fields.GetDataInformation().GetBounds()
sizes = [bounds[2 * axis + 1] - bounds[2 * axis] for axis in range(3)]
middle = [bounds[2 * axis] + sizes[axis] / 2 for axis in range(3)]
has_solid = "solid" in arrays and fields.PointData["solid"].GetRange()[1] > 0

if min(sizes) == 0:
    show(fields, COLOUR_BY, Ambient=1, Diffuse=0)
    if has_solid:
        show(fluid_or_solid(fields, 1), GREY, Ambient=1, Diffuse=0)
    if "velocity" in arrays and not PARTICLES and sizes[2] == 0:
        show(streamlines(60), WHITE, Opacity=0.6)
    towards = [float(size == 0 and 0 not in sizes[axis + 1 :]) for axis, size in enumerate(sizes)]
else:
    if WALLS and "velocity" in arrays:
        show(streamlines(1500), COLOUR_BY)
    elif "velocity" in arrays or "q_criterion" in arrays:
        show(vortices(), COLOUR_BY)
    else:
        cut = simple.Slice(fields)
        cut.SliceType.Normal = [0, 0, 1]
        show(cut, COLOUR_BY, Ambient=1, Diffuse=0)
    if has_solid and not BODIES + WALLS:
        show(simple.Contour(fields, ContourBy="solid", Isosurfaces=[0.5]), GREY)
    towards = [-0.5, -1, 0.7]
for name in BODIES + WALLS:
    show(load(name), GREY, Opacity=0.25 if name in WALLS else 1)
for number, name in enumerate(PARTICLES):
    show(load(name), [WHITE, [1, 0.4, 0.1], BLACK][number % 3], Representation="Points", PointSize=2)

view.UseColorPaletteForBackground, view.Background, view.OrientationAxesVisibility = 0, WHITE, 0
view.InteractionMode = "2D" if min(sizes) == 0 else "3D"
simple.Render(view)
view.CameraFocalPoint = middle
view.CameraPosition = [at + max(sizes) * step for at, step in zip(middle, towards, strict=True)]
view.CameraViewUp = [0, 1, 0] if towards == [0, 0, 1] else [0, 0, 1]
picture = [word for word in getattr(sys, "argv", [])[1:] if word.endswith(".png")]
if picture:
    view.ViewSize = [1000, 600]
view.ResetCamera(True)
if min(sizes) > 0:
    # Only now, so that the camera frames what is inside it.
    show(fields, BLACK, Representation="Outline")
if picture:
    simple.SaveScreenshot(picture[0], view)
