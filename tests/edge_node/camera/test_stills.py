import io

import cv2
import numpy as np
import pytest
from PIL import Image

from edge_node.camera.model import CongestionModel
from edge_node.camera.phog import published_phog
from edge_node.camera.still import Region, read_still
from edge_node.camera.training import CongestionMethod, LabelledStill, train_on_stills
from roadside.errors import UserError
from testkit.weather import WEATHERS, as_jpeg
from tests.inputs.drawn_stills import CARS, encoded, road

JAM = road(90, 50)
WHOLE = Region()


def read(content, region=WHOLE, size=(320, 240)):
    return read_still(io.BytesIO(content), "a still", region, size)


def grade(path, content):
    model = CongestionModel(path)
    return model.classify(model.header.features(model.header.read(io.BytesIO(content), "a still")))


def turned(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(np.rot90(JAM), kind, exif=exif, quality=95)


@pytest.mark.parametrize(
    "save",
    [
        lambda: turned("JPEG"),
        lambda: turned("PNG"),
        lambda: encoded(JAM.astype(np.uint16) * 257, "PNG"),
        lambda: encoded(Image.fromarray(JAM).convert("RGBA"), "PNG"),
        lambda: encoded(Image.fromarray(JAM).convert("P"), "PNG", transparency=b"\x80\x80"),
        lambda: encoded(Image.fromarray(JAM).convert("CMYK"), quality=95),
        lambda: encoded(JAM.repeat(8, 0).repeat(8, 1), progressive=True),
    ],
)
def test_a_picture_reads_alike_however_it_was_saved(save):
    assert np.abs(read(save()).astype(int) - JAM).mean() < 2


def test_the_region_is_cut_from_the_upright_picture():
    assert (read(turned("PNG"), Region(0.5, 0.25, 1, 0.75), (160, 120)) == JAM[60:180, 160:]).all()


@pytest.mark.parametrize(
    "content",
    [b"", b"<html>", encoded(JAM)[:3000], encoded(JAM, "PNG")[:3000], encoded(JAM, "GIF")],
    ids=["empty", "text", "half a JPEG", "half a PNG", "GIF"],
)
def test_a_broken_picture_is_refused(content):
    with pytest.raises(UserError, match="not a whole JPEG or PNG"):
        read(content)


def test_a_huge_picture_is_refused_by_its_header():
    content = bytearray(encoded(JAM))
    at = content.index(b"\xff\xc0") + 5
    content[at : at + 4] = (30_000).to_bytes(2) * 2
    with pytest.raises(UserError, match="30000 x 30000"):
        read(content)


def test_published_phog_puts_an_edge_in_its_cells_and_direction():
    still = np.zeros((300, 300), np.uint8)
    still[:, 100:] = 200
    row = published_phog(still, 3)
    assert len(row) == 680
    assert row[:8] == pytest.approx([0.25] + [0] * 7)
    assert row[8:40:8] == pytest.approx([0.125, 0, 0.125, 0])


def captioned():
    return cv2.putText(np.full((240, 320), 40, np.uint8), "NO SIGNAL", (70, 130), 0, 1, 255, 2)


@pytest.mark.parametrize(
    "picture",
    [
        np.zeros_like(JAM),
        np.full_like(JAM, 128),
        np.full_like(JAM, 255),
        np.random.default_rng(0).normal(60, 15, JAM.shape).clip(0).astype(np.uint8),
        np.where(np.arange(320) > 120, 255, JAM).astype(np.uint8),
        cv2.GaussianBlur(JAM, (0, 0), 8),
        captioned(),
        np.full((1, 1), 99, np.uint8),
    ],
    ids=["black", "grey", "white", "noise", "glare", "blurred", "caption", "one pixel"],
)
def test_a_blank_picture_is_unknown(model_path, picture):
    prediction = grade(model_path, encoded(picture))
    assert prediction.label == "unknown" and prediction.problem


@pytest.mark.parametrize("pixels", [2, 60, -100])
def test_a_camera_that_was_turned_is_unknown_but_one_that_sways_is_not(model_path, pixels):
    prediction = grade(model_path, encoded(np.roll(road(4, 50), pixels, axis=1)))
    assert prediction.label == ("free" if pixels == 2 else "unknown")
    assert pixels == 2 or "not the view" in prediction.problem


@pytest.mark.parametrize("weather", WEATHERS)
def test_weather_neither_makes_nor_hides_a_jam(model_path, weather):
    rng = np.random.default_rng(0)
    for label, cars in CARS.items():
        content = as_jpeg(np.dstack([road(cars, 50)] * 3), weather, rng)
        said = grade(model_path, content).label
        assert said != "unknown" and (said == "Very_Congested") == (label == "Very_Congested")


@pytest.mark.parametrize(
    "method",
    [
        CongestionMethod("paper"),
        CongestionMethod("paper", 1, "polynomial"),
        CongestionMethod("default", 4, "polynomial"),
    ],
)
def test_each_method_learns_from_a_single_group(method, tmp_path):
    examples = [
        LabelledStill(read(encoded(road(cars, seed)), size=method.size), label, "one clip")
        for label, cars in (("free", 4), ("jam", 90))
        for seed in range(4)
    ]
    content, svm = train_on_stills(examples, method)
    (path := tmp_path / "model.onnx").write_bytes(content)
    assert not svm.grouped
    assert [grade(path, encoded(road(cars, 50))).label for cars in (4, 90)] == ["free", "jam"]
