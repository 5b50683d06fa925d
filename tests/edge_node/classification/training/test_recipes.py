import numpy as np
import pytest

from edge_node.classification.features.bands import band_energies
from edge_node.classification.training import paper, selection
from edge_node.classification.training.paper import Clip, Method, train_as_published
from edge_node.classification.training.vehicles import Example, train_on_energies
from tests.inputs.made_passes import made_pass

LABELS = ["car", "bus"] * 15


def examples(sounds, labels=LABELS):
    return [
        Example(band_energies(sound), label, str(index))
        for index, (sound, label) in enumerate(zip(sounds, labels, strict=True))
    ]


def excerpts(seconds=3.0):
    return [{"microphone": made_pass(label, seed, seconds)} for seed, label in enumerate(LABELS)]


def test_thirty_short_clips_serve_a_longer_excerpt_that_is_off_centre():
    model = train_on_energies(examples(excerpts(seconds=2.0))).model()
    for seed, label in enumerate(LABELS, 100):
        sound = made_pass(label, seed, late_s=0.2)
        assert model.classify({"microphone": sound}).label == label


def test_level_is_read_only_where_it_tells_the_class():
    louder = [
        {"microphone": made_pass("car", seed) * (8 if label == "bus" else 1)}
        for seed, label in enumerate(LABELS)
    ]
    assert train_on_energies(examples(louder)).svm.validation.accuracy == 1
    deaf_to_level = train_on_energies(examples(louder), level_intact=False)
    assert deaf_to_level.svm.validation.accuracy < 0.8
    assert train_on_energies(examples(excerpts())).svm.setting.projector == "without level"


def test_the_geophone_can_tell_what_the_microphone_cannot():
    sounds = [
        {"microphone": made_pass("car", seed), "geophone": made_pass(label, seed + 50)}
        for seed, label in enumerate(LABELS)
    ]
    trained = train_on_energies(examples(sounds))
    assert trained.channels == ("microphone", "geophone")
    assert trained.svm.validation.accuracy > 0.9


def test_a_channel_that_few_examples_have_is_not_read():
    sounds = excerpts()
    sounds[0]["geophone"] = made_pass("car", 0)
    assert train_on_energies(examples(sounds)).channels == ("microphone",)


def test_the_same_examples_give_the_same_file():
    first, second = (train_on_energies(examples(excerpts())).content for _ in range(2))
    assert first == second


@pytest.mark.parametrize(
    ("method", "dimensions"),
    [
        *((Method("paper-bins", 256 << step), 51 << step) for step in range(5)),
        (Method("paper-bank"), 40),
        (Method("paper-bank", bank_bins=10), 20),
        (Method("paper-pca"), range(2, 150)),
        (Method("paper"), range(42, 190)),
        (Method("paper-genetic"), range(1, 204)),
        (Method("paper-lj"), (25, 51, 102)),
        (Method("paper-gradient"), (25, 51, 102)),
    ],
)
def test_each_published_method_gives_a_model_that_serves(method, dimensions, monkeypatch):
    monkeypatch.setattr(selection, "GENERATIONS", 3)
    clips = [Clip(sound, LABELS[index], str(index)) for index, sound in enumerate(excerpts(1.2))]
    trained = train_as_published(clips, method)
    assert trained.svm.support.shape[1] in np.atleast_1d(dimensions)
    model = trained.model()
    for label in ("car", "bus"):
        verdict = model.classify({"microphone": made_pass(label, 99)})
        assert verdict.label == label
        assert sum(verdict.probabilities.values()) == pytest.approx(1)


def test_a_recipe_that_chooses_bins_is_scored_on_windows_that_it_did_not_choose_on(monkeypatch):
    chosen_on = []
    ranking = paper.RANKINGS["paper-lj"]

    def noting_rows(rows, codes):
        chosen_on.append(len(rows))
        return ranking(rows, codes)

    monkeypatch.setitem(paper.RANKINGS, "paper-lj", noting_rows)
    clips = [Clip(sound, LABELS[index], str(index)) for index, sound in enumerate(excerpts(1.2))]
    windows = train_as_published(clips, Method("paper-bins")).svm.validation.count
    scored = train_as_published(clips, Method("paper-lj")).svm.validation.count
    assert (scored, chosen_on) == (windows / 5, [windows - scored])
