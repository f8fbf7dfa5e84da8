"""Each reader on a real file, text beside ``np.loadtxt``: ``python -m benchmarks.readers``."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

os.environ.setdefault("POLARS_MAX_THREADS", "1")  # an import gives each file one core

import numpy as np
from matplotlib import colormaps
from PIL import Image
from scipy.io import savemat

from benchmarks.data import reference_data
from benchmarks.timing import seconds
from mastotherm import ImageOptions, read_thermogram

#: With the arguments that np.loadtxt needs, where it can read the file at all.
FILES: dict[str, tuple[str, dict[str, Any] | None]] = {
    "text, spaces": ("dmr-ir/frontal/T0001/*", {}),
    "text, semicolons": ("dmr-ir/frontal/T0394/*", {"delimiter": ";"}),
    "text, scientific": ("cameras/flir-researchir.csv", {"delimiter": ",", "skiprows": 6}),
    "text, small": ("cameras/breast-oblique.csv", {"delimiter": ","}),
    "FLIR JPEG, raw": ("cameras/flir-sc660.jpg", None),
    "FLIR JPEG, PNG": ("cameras/flir-ex320.jpg", None),
    "FLIR sequence": ("cameras/flir-two-frames.seq", None),
    "FLIR CSQ": ("more-cameras/flir-8-frames.csq", None),
    "InfraTec IRB": ("more-cameras/infratec-AA011400.irb", None),
    "Excel, units": ("more-cameras/legs.xlsx", None),
    "float TIFF": ("cameras/flir-e40bx-imagej.tif", None),
    "16-bit TIFF": ("cameras/flir-counts.tiff", None),
    "grey JPEG": ("dmr-ir/side/T0006/*45.jpg", None),
}


def report(name: str, path: Path, loadtxt: dict[str, Any] | None = None) -> None:
    read = partial(
        read_thermogram, path, ImageOptions(scale=0.04 if "counts" in path.name else None)
    )
    own = seconds(read)
    ratio = "" if loadtxt is None else f"{seconds(partial(np.loadtxt, path, **loadtxt)) / own:.1f}"
    print(f"{name:18}{read().values.shape!s:>12}{own * 1000:8.2f}{ratio:>12}")


def main() -> None:
    data = reference_data() or sys.exit("Set MASTOTHERM_DATA.")
    print(f"{'':30}{'ms':>8}{'np.loadtxt':>12}")
    for name, (pattern, loadtxt) in FILES.items():
        report(name, min(data.glob(pattern)), loadtxt)
    celsius = read_thermogram(min(data.glob("dmr-ir/frontal/*/*"))).values
    with tempfile.TemporaryDirectory() as folder:
        np.save(array := Path(folder, "array.npy"), celsius)
        report("npy", array)
        savemat(variables := Path(folder, "variables.mat"), {"T": celsius}, do_compression=True)
        report("MATLAB", variables)
        np.save(array, skin := np.where(celsius > 28, celsius, np.nan))
        report("npy, NaN around", array)
        np.savetxt(text := Path(folder, "gaps.csv"), skin, "%.2f", ",")
        text.write_text(text.read_text().replace("nan", ""))
        report("text, empty cells", text)
        colours = colormaps["jet"](np.interp(celsius, (20, 36), (0, 1)), bytes=True)
        Image.fromarray(colours[..., :3]).save(picture := Path(folder, "jet.jpg"))
        report("false-colour JPEG", picture)


if __name__ == "__main__":
    main()
