"""Each tool's file gives the same circles."""

import io
import json
import math
import shutil
import zipfile
from dataclasses import astuple

import numpy as np
import polars as pl
import pytest
from PIL import Image

from mastotherm import MastothermError, Study, write_table
from mastotherm.core.types import View
from mastotherm.io.annotations import read_annotations, write_labelme
from mastotherm.io.annotations.fitting import fit
from mastotherm.io.annotations.table import COLUMNS
from mastotherm.io.cohort.lookup import RenderIndex
from mastotherm.study.store.store import Store
from tests.conftest import drawn_circles

RIGHT, LEFT = (50, 70, 20), (110, 72, 18)
BOTH = {"right": RIGHT, "left": LEFT}


def on_screen(circle, zoom=1):
    x, y, radius = circle
    return (x + 0.5) * zoom, (y + 0.5) * zoom, radius * zoom


def labelme(circles=None, picture="P1/a.png", zoom=1, **changes):
    def shape(label, circle):
        x, y, r = on_screen(circle, zoom)
        rim = [x + 0.6 * r, y - 0.8 * r]
        return {"label": label, "shape_type": "circle", "points": [[x, y], rim]}

    document = {"imagePath": picture, "imageHeight": 120 * zoom, "imageWidth": 160 * zoom}
    return json.dumps(
        {**document, "shapes": [shape(*each) for each in circles or BOTH.items()], **changes}
    )


def square(circle):
    x, y, radius = on_screen(circle)
    half = radius * math.sqrt(math.pi) / 2
    return [[x + a * half, y + b * half] for a, b in ((-1, -1), (-1, 1), (1, 1), (1, -1))]


def via(zoom=1):
    (x, y, r), (u, v, s) = on_screen(RIGHT, zoom), on_screen(LEFT, zoom)
    regions = [
        {
            "shape_attributes": {"name": "circle", "cx": x, "cy": y, "r": r},
            "region_attributes": {"side": {"right": True, "left": False}},
        },
        {
            "shape_attributes": {"name": "ellipse", "cx": u, "cy": v, "rx": s * 2, "ry": s / 2},
            "region_attributes": {"side": "L"},
        },
        {"shape_attributes": {"name": "point", "cx": 1, "cy": 2}, "region_attributes": {}},
    ]
    return {"P1/a.png123": {"filename": "P1/a.png", "size": 123, "regions": regions}}


CVAT = f"""<?xml version="1.0" encoding="utf-8"?>
<annotations><version>1.1</version>
<image id="0" name="P1/a.jpg" width="160" height="120">
  <ellipse label="breast" cx="50.5" cy="70.5" rx="25" ry="16" rotation="30">
    <attribute name="side">right</attribute>
  </ellipse>
  <polygon label="LeftBreast" points="{";".join(f"{x},{y}" for x, y in square(LEFT))}"/>
  <box label="torso" xtl="1" ytl="1" xbr="150" ybr="110"/>
</image></annotations>"""


def zipped(text):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("annotations.xml", text)
    return file.getvalue()


def disks(right, left, zoom=1):
    y, x = np.indices((120 * zoom, 160 * zoom)) + 0.5
    inside = [np.hypot(x - u, y - v) < r for u, v, r in (on_screen(c, zoom) for c in BOTH.values())]
    return (np.multiply.outer(inside[0], right) + np.multiply.outer(inside[1], left)).astype("u1")


def encoded(pixels, format="PNG"):
    Image.fromarray(pixels).save(file := io.BytesIO(), format)
    return file.getvalue()


@pytest.fixture(scope="module")
def unannotated(cohort_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unannotated")
    for patient, source in zip(("P1", "P2"), sorted(cohort_folder.glob("images/*")), strict=False):
        (folder / "images" / patient).mkdir(parents=True)
        shutil.copy(min(source.iterdir()), folder / "images" / patient / "a.txt")
    left45 = min(cohort_folder.glob("images/*/*.1.4.*"))
    shutil.copy(left45, folder / "images/P1/left45.txt")
    Study(folder, jobs=1).import_images(folder / "images")
    return folder


@pytest.fixture
def small(unannotated, tmp_path):
    return Study(shutil.copytree(unannotated, tmp_path / "study"), jobs=1)


def drawn_after(study, circles):
    study.import_images(study.folder / "images", circles=circles)
    with Store.open(study.folder) as store:
        drawn = drawn_circles(store)
        return {
            image.name: {side: astuple(circle) for side, circle in drawn[image.id].items()}
            for image in store.images()
            if image.id in drawn
        }


@pytest.fixture
def imported(small, tmp_path):
    """One file's content, or a folder's as a dict."""

    def import_annotations(content):
        for name, each in content.items() if isinstance(content, dict) else [("", content)]:
            (path := tmp_path / "annotations" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(each.encode() if isinstance(each, str) else each)
        return drawn_after(small, tmp_path / "annotations")

    return import_annotations


def near(circles, within=1e-3, image="P1/a.txt"):
    return {image: {side: pytest.approx(each, abs=within) for side, each in circles.items()}}


DRAWINGS = {
    "labelme": labelme(),
    "labelme on Windows": labelme(picture="..\\renders\\p1\\A.JPG").encode("utf-16"),
    "labelme on a larger render": labelme(picture="P1/a.txt.png", zoom=4),
    "labelme polygons": labelme(
        shapes=[{"label": s, "points": square(c)} for s, c in BOTH.items()]
    ),
    "labelme beside its pictures": {
        "P1/a.json": labelme(picture="a.png"),
        "P2/a.png": encoded(disks(1, 2)),
        "settings.json": '{"zoom": 2}',
        "notes.txt": "Drawn in May.",
    },
    "VIA export": json.dumps(via()),
    "VIA project": json.dumps({"_via_settings": {}, "_via_img_metadata": via()}),
    "VIA beside a larger render": {
        "via.json": json.dumps(via(zoom=2)),
        "P1/a.png": encoded(np.zeros((240, 320), "u1")),
    },
    "CVAT": CVAT,
    "CVAT download": zipped(CVAT),
}


@pytest.mark.parametrize("drawing", DRAWINGS)
def test_each_tool_gives_the_same_circles(imported, caplog, drawing):
    assert imported(DRAWINGS[drawing]) == near(BOTH)
    assert "Sides" not in caplog.text
    assert ("no size is stated" in caplog.text) == (drawing in ("VIA export", "VIA project"))


SPECKLED = disks(255, 255)
SPECKLED[5:9, 5:9] = 255
MASKS = {
    "1 and 2": encoded(disks(1, 2)),
    "2 and 1": encoded(disks(2, 1)),
    "all 1": encoded(disks(1, 1), "TIFF"),
    "one bit": encoded(disks(1, 1) > 0),
    "black on white": encoded(255 - disks(255, 255), "BMP"),
    "speckled": encoded(SPECKLED),
    "two colours": encoded(disks([128, 0, 0], [0, 128, 0])),
    "JPEG, twice the size": encoded(disks(255, 255, zoom=2), "JPEG"),
}


@pytest.mark.parametrize("mask", MASKS)
def test_each_kind_of_mask_gives_the_same_circles(imported, caplog, mask):
    ramp = encoded(np.tile(np.arange(160, dtype="u1"), (120, 1)))
    assert imported({"P1/a_mask.png": MASKS[mask], "P2/a.png": ramp}) == near(BOTH, within=0.15)
    assert ("settled by position" in caplog.text) == (mask != "1 and 2")
    assert "what is no mask: a.png" in caplog.text


def test_a_mask_among_the_images_annotates_the_image_of_its_name(small):
    (small.folder / "images/P1/a.png").write_bytes(MASKS["1 and 2"])
    assert drawn_after(small, small.folder / "images") == near(BOTH, within=0.15)


def test_the_reference_masks_give_the_reference_circles(data):
    reference = read_annotations(data / "dmr-ir/circles-frontal.csv")
    masks = read_annotations(data / "dmr-ir/masks")
    assert len(masks) == len(reference)
    for annotation in reference:
        name = annotation.image.split("/")[-1].replace(".txt", ".png")
        circles, remark = fit([m for m in masks if m.where == name], View.FRONTAL, 480, 640)
        assert astuple(circles[annotation.side]) == pytest.approx(
            astuple(annotation.circle), abs=0.06
        )
        assert remark is None


MIDDLE, SMALL = (82, 70, 30), (50, 75, 8)


@pytest.mark.parametrize(
    ("shapes", "expected", "said"),
    [
        ([("", LEFT), ("breast", RIGHT)], BOTH, "in 1 image whose labels name none: P1/a.txt"),
        ([("left", RIGHT), ("right", LEFT)], BOTH, "against the labels"),
        ([("left", RIGHT), ("left", LEFT)], BOTH, "against the labels"),
        ([("left", RIGHT)], {"right": RIGHT}, "against the labels"),
        ([("1", LEFT)], {"left": LEFT}, "name none"),
        ([("right", MIDDLE)], {"right": MIDDLE}, ""),
        ([("breast", MIDDLE)], {}, "is in the middle"),
        ([*BOTH.items(), ("spot", SMALL)], BOTH, ""),
        ([("left", LEFT), ("right nipple", SMALL)], {"left": LEFT}, "no breast: right nipple"),
        ([("a", LEFT), ("b", RIGHT), ("c", SMALL)], {}, "more than one outline"),
        ([("a", LEFT), ("b", (112, 72, 18))], {}, "more than one outline"),
    ],
)
def test_sides_are_settled_by_position_and_it_is_said(imported, caplog, shapes, expected, said):
    assert imported(labelme(shapes)) == (near(expected) if expected else {})
    assert said in caplog.text


@pytest.mark.parametrize("shapes", [[("breast", LEFT)], [("a", LEFT), ("b", RIGHT)]])
def test_a_side_view_keeps_the_near_breast(imported, shapes):
    drawn = imported(labelme(shapes, picture="left45.png"))
    assert drawn == near({"left": LEFT}, image="P1/left45.txt")


def test_a_table_without_sides(imported, caplog):
    assert imported("image,x,y,r\nP1/a.txt,110,72,18\nP1/a.txt,50,70,20") == near(BOTH)
    assert "settled by position" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (labelme(imageWidth=200), "P1/a.txt: it is 160 × 120 .* 200 × 120, which has another"),
        (labelme(picture="P9/a.png"), "none of its images"),
        (CVAT.replace("P1/", ""), "a.jpg could show any of"),
        (labelme()[:-9], "annotations: the JSON is damaged"),
        (labelme().replace("points", "dots"), "the JSON is damaged"),
        (CVAT[:-9], "the XML is damaged"),
        (CVAT.replace('cx="50.5"', 'cx="-50"'), "does not suit"),
        ('{"images": []}', "it holds no circles"),
        ({"notes.txt": "None yet."}, "it holds no circles"),
        (encoded(np.arange(256, dtype="u1").reshape(16, 16)), "it is no mask"),
    ],
    ids=lambda value: "" if len(value) > 40 else None,
)
def test_faults_are_named(imported, content, message):
    with pytest.raises(MastothermError, match=message):
        imported(content)


def test_a_common_name_does_not_find_another_patients_file(tmp_path):
    pictures = ["x/P1/may/a.png", "x/P2/may/a.png"]
    index = RenderIndex({(file := tmp_path / "P1/may/a.txt"): tmp_path}, pictures)
    assert [index.find(picture, tmp_path) for picture in pictures] == [file, None]


def export(study, folder):
    rows = [
        (image, side, x + 0.1, y + 0.3, radius + 0.7, study.images()["root"][0], source)
        for image, source in (("P1/a.txt", "drawn"), ("P2/a.txt", "located"))
        for side, (x, y, radius) in BOTH.items()
    ]
    circles = pl.DataFrame(rows, schema=COLUMNS, orient="row")
    return write_labelme(circles, study.images(), folder, jobs=1)


def edit(path, change):
    document = json.loads(path.read_text("utf-8"))
    change(document)
    path.write_text(json.dumps(document), "utf-8")


def test_located_circles_come_back_only_once_moved_or_accepted(small, tmp_path):
    first, unannotated, located = export(small, folder := tmp_path / "export")
    document = json.loads(first.read_text("utf-8"))
    assert document["shapes"][0]["points"][0] == pytest.approx([50.6, 70.8])
    with Image.open(first.parent / document["imagePath"]) as picture:
        assert picture.size == (document["imageWidth"], document["imageHeight"]) == (160, 120)
    assert json.loads(unannotated.read_text("utf-8"))["shapes"] == []

    exact = {"right": (50.1, 70.3, 20.7), "left": (110.1, 72.3, 18.7)}
    assert drawn_after(small, folder) == {"P1/a.txt": exact}
    edit(located, lambda d: d["shapes"][1].update(points=[[110.5, 72.5], [110.5, 90.5]]))
    assert drawn_after(small, folder)["P2/a.txt"] == {"left": LEFT}
    edit(located, lambda d: d["flags"].update({"accept located circles": True}))
    assert drawn_after(small, folder)["P2/a.txt"] == {**exact, "left": LEFT}


def test_an_export_replaces_only_an_unedited_export(small, tmp_path):
    first, _, last = export(small, folder := tmp_path / "export")
    export(small, folder)
    assert not (folder / "kept").exists()
    edit(last, lambda document: document["shapes"][0]["points"][1].reverse())
    edited = last.read_text("utf-8")
    first.unlink()
    export(small, folder)
    assert (folder / "kept/1/P2/a.txt.json").read_text("utf-8") == edited != last.read_text("utf-8")
    assert drawn_after(small, folder).keys() == {"P1/a.txt"}  # the kept file is not read
    small.exclude("P2", reason="withdrew")
    export(small, folder)
    assert not (folder / "P2").exists()
    with pytest.raises(MastothermError, match="among the study's images"):
        export(small, small.folder / "images/labelme")


def with_a_finding(tool, third):
    """The left breast has a tumour. A third, small outline may be that tumour."""
    outlines = [("right", RIGHT, "none"), ("left", LEFT, "tumour")]
    outlines += [("left", (112, 70, 6), "tumour")] * third
    if tool.startswith("labelme"):
        document = json.loads(labelme([(side, circle) for side, circle, _ in outlines]))
        for shape, (side, _, finding) in zip(document["shapes"], outlines, strict=True):
            shape |= {
                "labelme flags": {"flags": {finding: True}},
                "labelme attribute": {"label": f"{side} finding={finding}"},
                "labelme phrase": {"label": f"{side} breast with {finding}"},
            }[tool]
        return json.dumps(document)
    placed = [(*on_screen(circle), side, finding) for side, circle, finding in outlines]
    if tool == "via":
        regions = [
            {
                "shape_attributes": {"name": "circle", "cx": x, "cy": y, "r": r},
                "region_attributes": {"side": side, "finding": finding},
            }
            for x, y, r, side, finding in placed
        ]
        return json.dumps({"a": {"filename": "P1/a.png", "regions": regions}})
    if tool == "cvat":
        shapes = "".join(
            f'<ellipse label="breast" cx="{x}" cy="{y}" rx="{r}" ry="{r}">'
            f'<attribute name="class">{finding}</attribute></ellipse>'
            for x, y, r, _, finding in placed
        )
        return f'<annotations><image name="P1/a.png">{shapes}</image></annotations>'
    rows = (f"P1/a.txt,{side},{x},{y},{r},{what}" for side, (x, y, r), what in outlines[:2])
    return "\n".join(["image,side,x,y,radius,finding", *rows])


@pytest.mark.parametrize("third", [False, True])
@pytest.mark.parametrize(
    "tool", ["labelme flags", "labelme attribute", "labelme phrase", "via", "cvat", "table"]
)
def test_a_breast_with_a_finding_is_a_breast(imported, tool, third):
    drawn = imported(with_a_finding(tool, third))["P1/a.txt"]
    assert drawn == {side: pytest.approx(circle) for side, circle in BOTH.items()}


def test_an_outline_whose_type_is_a_tumour_is_none(imported):
    document = via()
    document["P1/a.png123"]["regions"][1]["region_attributes"]["Type"] = "tumour"
    assert list(imported(json.dumps(document))["P1/a.txt"]) == ["right"]


@pytest.mark.parametrize("name", ["circles.csv", "circles.parquet", "labelme"])
def test_an_absent_breast_survives_export_and_import(imported, small, tmp_path, name):
    imported(
        "image,side,x,y,radius,source\nP1/a.txt,left,,,,absent\nP1/a.txt,right,50,70,20,drawn\n"
    )
    if name == "labelme":
        write_labelme(small.circles(), small.images(), tmp_path / name, jobs=1)
    else:
        write_table(small.circles(), tmp_path / name)
    other = Study(tmp_path / "other", jobs=1)
    other.import_images(small.folder / "images", circles=tmp_path / name)
    assert [list(exam.absent) for exam in other.exams()] == [["left"], []]
    said = [study.circles().filter(pl.col("source") != "located") for study in (small, other)]
    assert (len(said[0]), said[0].rows()) == (2, said[1].rows())
