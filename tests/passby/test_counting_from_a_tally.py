import json

import pytest
import soundfile

import passby
from edge_node.detection.spectra import RATE_HZ
from testkit.scoring import score
from tests.commands import run
from tests.inputs.two_roads import late_taps_s, two_roads


@pytest.fixture
def street(tmp_path):
    sound, times_s = two_roads(1)
    soundfile.write(tmp_path / "street.wav", sound, RATE_HZ)
    rows = [f"{time_s:.2f},car" for time_s in late_taps_s(times_s)]
    (tmp_path / "tally.csv").write_text("\n".join(["offset_s,label", *rows]))
    return tmp_path / "street.wav", tmp_path / "tally.csv"


def test_a_tally_of_one_class_teaches_counting_alone(street, tmp_path):
    model = tmp_path / "street.onnx"
    result = run("train", street[0], "--labels", street[1], "--out", model, "--json")
    assert json.loads(result.stdout)["counting"]["taken"]
    sound, times_s = two_roads(2)
    before, after = (passby.detect(sound, rate_hz=RATE_HZ, model=each) for each in (None, model))
    assert score(times_s.tolist(), before).f1 < 0.9
    assert score(times_s.tolist(), after).f1 > 0.97
    assert {vote.label for vote in after} <= {"light", "unknown"}


def test_the_model_may_not_replace_its_inputs(street):
    for path in street:
        with pytest.raises(passby.UserError, match="is a folder or an input"):
            passby.train(street[0], labels=street[1], out=path)


def test_a_short_tally_of_one_class_is_refused(street, tmp_path):
    street[1].write_text("\n".join(street[1].read_text().splitlines()[:20]))
    with pytest.raises(passby.UserError, match="or 40 in all"):
        passby.train(street[0], labels=street[1], out=tmp_path / "street.onnx")
    assert not (tmp_path / "street.onnx").exists()
