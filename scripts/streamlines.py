"""Draws the streamlines of a run's last state with ParaView.

Usage: pvpython streamlines.py out/cavity/fields.pvd picture.png
"""

import sys

from paraview import simple


def draw(series: str, picture: str) -> None:
    fields = simple.PVDReader(FileName=series)
    last_time = max(fields.TimestepValues[:] or [0.0])
    fields.UpdatePipeline(last_time)
    x_min, x_max, y_min, y_max, z_min, z_max = fields.GetDataInformation().GetBounds()

    lines = simple.StreamTracer(Input=fields, SeedType="Line", Vectors=["POINTS", "velocity"])
    lines.SeedType.Point1 = [x_min, y_max, (z_min + z_max) / 2]
    lines.SeedType.Point2 = [x_max, y_min, (z_min + z_max) / 2]
    lines.SeedType.Resolution = 45
    lines.MaximumStreamlineLength = 3 * (x_max - x_min)

    view = simple.CreateRenderView(ViewSize=[860, 560])
    scene = simple.GetAnimationScene()
    scene.UpdateAnimationUsingDataTimeSteps()
    scene.AnimationTime = last_time
    view.OrientationAxesVisibility = 0
    view.UseColorPaletteForBackground = 0
    view.Background = [1, 1, 1]
    shown = simple.Show(fields, view, Representation="Surface" if z_min == z_max else "Outline")
    simple.ColorBy(shown, ("POINTS", "velocity", "Magnitude"))
    shown.RescaleTransferFunctionToDataRange(False, True)
    shown.Ambient, shown.Diffuse = 1, 0
    colours = simple.GetColorTransferFunction("velocity")
    colours.ApplyPreset("Viridis (matplotlib)", True)
    bar = simple.GetScalarBar(colours, view)
    bar.RangeLabelFormat = "%.2g"
    bar.TitleColor = bar.LabelColor = [0, 0, 0]
    shown.SetScalarBarVisibility(view, True)
    traced = simple.Show(lines, view)
    traced.ColorArrayName = ["POINTS", ""]
    traced.DiffuseColor = [1, 1, 1] if z_min == z_max else [0.1, 0.3, 0.6]

    simple.Render(view)
    view.ResetCamera(True)
    simple.SaveScreenshot(picture, view)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draw(sys.argv[1], sys.argv[2])
