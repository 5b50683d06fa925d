"""`passby review` in Chromium, and what `train` and `verify` make of its tally."""

import csv
import io
import json
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

import passby
from edge_node.recordings.timeline import find_recordings
from passby.review.session import reviewing
from passby.review.sound import RATE_HZ as PLAYED_HZ
from passby.review.sound import RecordedSound
from testkit.live_node import RATE_HZ
from testkit.pages import chromium, fetch, visiting
from tests.inputs.street_recording import street_sound, write_street


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("#saved")).to_contain_text("Saved in")


def rows_in(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


def test_keys_make_a_tally_that_survives_a_reload_and_a_restart(browser, tmp_path):
    street, tally = write_street(tmp_path / "street.wav"), tmp_path / "street-tally.csv"
    classes = ["car", "<i>=bus"]
    with (
        reviewing(street, classes=classes, port=0) as review,
        visiting(browser, review.url) as page,
    ):
        shown = [float(text[:-1]) for text in page.locator("#list .muted").all_inner_texts()]
        assert shown == sorted(shown)
        expect(page.locator("#view")).to_have_attribute("aria-busy", "false")
        page.keyboard.press("Space")
        expect(page.locator("#playhead")).to_be_visible()
        marks = json.loads(fetch(review.url + "api/site")[2])["marks"]
        (first_s, *_), (second_s, *_), *_ = marks
        press(page, "o", "2", "1", "z", "x", "ArrowUp", "Space", "Shift+ArrowRight", "Space")
        press(page, "ArrowUp", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight", "1")
        answers = {first_s: "<i>=bus", first_s + 1: "car", second_s: "background"}
        rows = rows_in(tally)
        assert [float(row["offset_s"]) for row in rows] == pytest.approx(list(answers))
        assert [row["label"] for row in rows] == list(answers.values())
        assert float(rows[0]["reviewed_to_s"]) == pytest.approx(first_s + 0.5)
        progress = page.inner_text("#progress")
        assert progress.startswith(f"3 of {len(marks) + 1} reviewed")
        page.reload()
        expect(page.locator("#progress")).to_have_text(progress)
    with reviewing(street, port=0) as review, visiting(browser, review.url) as page:
        expect(page.locator("#progress")).to_have_text(progress)
        expect(page.locator("#list")).to_contain_text("<i>=bus")
        press(page, "Enter")
        assert len(rows_in(tally)) == 4
        tally.write_text(edited := tally.read_text().replace("car", "van"))
        page.keyboard.press("x")
        expect(page.locator("#notices")).to_contain_text("changed by another program")
        assert tally.read_text() == edited


def test_other_sites_and_other_files_are_refused(tmp_path):
    street = write_street(tmp_path / "street.wav")
    with reviewing(street, port=0) as review:
        assert urlsplit(review.url).hostname == "127.0.0.1"
        assert fetch(review.url + "api/site", {"Host": "other.example"})[0] == 403
        answer = json.dumps({"time_s": 5, "label": "light"}).encode()
        assert (
            fetch(review.url + "api/answer", {"Origin": "http://other.example"}, answer)[0] == 403
        )
        assert fetch(review.url + "api/answer", body=answer.replace(b"5", b"500"))[0] == 400
        assert not review.tally.answers
    (tmp_path / "mine.csv").write_text("offset_s,label\n3,car\n")
    with pytest.raises(passby.UserError, match="--out"), reviewing(street, tmp_path / "mine.csv"):
        pass


@pytest.mark.parametrize("suffix", ["flac", "mp3"])
def test_the_sound_is_found_at_its_time_on_a_card(tmp_path, suffix):
    click = np.zeros(8 * 16_000)
    click[3 * 16_000] = 0.9
    noise = np.random.default_rng(0).normal(0, 0.01, len(click))
    for name in "20270301_080000", "20270301_080010":
        soundfile.write(tmp_path / f"{name}.{suffix}", click + noise, 16_000)
    with RecordedSound(find_recordings([tmp_path]).recordings, lambda share: None) as sound:
        samples = abs(sound.read(5.0, 20.0))
    assert samples.argmax() / PLAYED_HZ == pytest.approx(8, abs=0.1)
    assert not samples[int(3.3 * PLAYED_HZ) : int(4.9 * PLAYED_HZ)].any()


def test_passes_that_were_not_reviewed_are_neither_true_nor_false(tmp_path):
    street, tally = tmp_path / "street.wav", tmp_path / "street-tally.csv"
    soundfile.write(street, np.concatenate([street_sound()] * 8), RATE_HZ)
    with reviewing(street, port=0) as review:
        marks = json.loads(fetch(review.url + "api/site")[2])["marks"]
        vehicles_s = [time_s for time_s, label, _ in marks if label][::2]
        for time_s in vehicles_s:
            review.tally.answer(time_s, "unknown")
    result = passby.verify(street, tally)
    assert result.tallied == result.counted == len(vehicles_s) < 0.6 * review.passes
    model = tmp_path / "street.onnx"
    passby.train(street, labels=tally, out=model)
    assert len(passby.detect(street, model=model)) == review.passes
    assert any(
        "trained on this" in note for note in passby.verify(street, tally, model=model).notes
    )
