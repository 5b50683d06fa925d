import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, precision_score
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel

from edge_node.classification.model_file import Header, ModelFile
from edge_node.classification.training.evaluation import evaluate
from edge_node.classification.training.export import export
from edge_node.classification.training.folds import even_sample, hold_out, one_in
from edge_node.classification.training.kernels import Projection, kernel_matrix
from edge_node.classification.training.svm import Search, train_svm
from roadside.errors import UserError

PLAIN = {"plain": lambda rows, codes: Projection.standardising(rows)}
SEARCH = Search(PLAIN, sharpnesses=(0.3,), penalties=(1.0,))
CENTRES = np.array([[0, 0], [2, 0], [0, 2]])


def blobs(count, seed):
    random = np.random.default_rng(seed)
    codes = random.choice(3, count, p=[0.6, 0.3, 0.1])
    rows = (CENTRES[codes] + random.normal(size=(count, 2))).astype(np.float32)
    return rows, np.array(["a", "b", "c"])[codes]


@pytest.fixture(scope="module")
def svm():
    rows, labels = blobs(900, 0)
    return train_svm(rows, labels, range(900), SEARCH)


@pytest.mark.parametrize(
    ("kind", "theirs"), [("gaussian", rbf_kernel), ("polynomial", polynomial_kernel)]
)
def test_kernels_agree_with_scikit_learn_over_several_blocks(kind, theirs):
    (points, _), (others, _) = blobs(600, 0), blobs(50, 1)
    ours = kernel_matrix(kind, 0.3, points, others)
    np.testing.assert_allclose(ours, theirs(points, others, gamma=0.3), rtol=1e-4, atol=1e-5)


def test_probabilities_are_close_to_the_true_posterior(svm):
    rows, _ = blobs(2000, 1)
    truth = [0.6, 0.3, 0.1] * np.exp(-((rows[:, None] - CENTRES) ** 2).sum(axis=2) / 2)
    truth /= truth.sum(axis=1, keepdims=True)
    assert np.abs(svm.probabilities(rows) - truth).mean() < 0.05


def test_the_file_answers_as_the_svm_does_and_finds_far_rows_novel(svm, tmp_path):
    rows, _ = blobs(200, 2)
    path = tmp_path / "model.onnx"
    path.write_bytes(export(svm, Header(classes=svm.classes), rows))
    probabilities, novelty = ModelFile(path, Header).run(np.vstack([rows, rows[:1] + 30]))
    np.testing.assert_allclose(probabilities[:-1], svm.probabilities(rows), atol=1e-4)
    assert (novelty[:-1] <= 1).mean() > 0.98
    assert novelty[-1] > 1


def test_validation_is_not_fooled_by_near_copies_within_a_group():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 5)
    rows = random.normal(size=(60, 30))[groups] + random.normal(0, 0.01, (300, 30))
    labels = np.array(["a", "b"])[groups % 2]
    assert train_svm(rows, labels, groups, SEARCH).validation.accuracy < 0.7
    assert train_svm(rows, labels, range(300), SEARCH).validation.accuracy > 0.9


@pytest.mark.parametrize("count", [6, 8, 9])
def test_very_few_examples_never_invert_the_model(count):
    codes = np.arange(count) % (2 + count % 2)
    rows = np.random.default_rng(0).normal(size=(count, 30)) + codes[:, None] / 2
    svm = train_svm(rows, list(map(str, codes)), range(count), Search(PLAIN))
    assert svm.probabilities(rows).argmax(axis=1).tolist() == codes.tolist()


def test_a_class_from_a_single_group_is_still_learnt():
    rows, labels = blobs(300, 3)
    rows[labels == "c"] += 5
    groups = np.where(labels == "c", -1, np.arange(300) % 10)
    svm = train_svm(rows, labels, groups, SEARCH)
    assert svm.grouped
    assert (svm.probabilities(rows[labels == "c"]).argmax(axis=1) == 2).mean() > 0.9


def test_folds_keep_groups_whole_and_every_class_in_training():
    random = np.random.default_rng(0)
    codes, groups = random.choice(4, 200, p=[0.6, 0.3, 0.09, 0.01]), random.integers(12, size=200)
    folds, grouped = hold_out(codes, groups, 5)
    assert grouped
    for held in folds:
        assert not set(groups[held]) & set(groups[~held])
        assert set(codes[~held]) == set(codes)


def test_one_group_for_all_falls_back_to_single_examples():
    folds, grouped = hold_out(np.arange(20) % 2, ["site"] * 20, 5)
    assert not grouped
    assert np.sum(folds, axis=0).tolist() == [1] * 20


def test_subsampling_keeps_the_rare_class():
    codes = np.repeat([0, 1], [1000, 30])
    assert np.bincount(codes[even_sample(codes, 100)]).tolist() == [70, 30]


@pytest.mark.parametrize("labels", [["a"] * 9, ["a"] * 8 + ["b"], list(map(str, range(70))) * 3])
def test_labels_that_cannot_make_a_model_are_refused(labels):
    with pytest.raises(UserError, match="the training set"):
        train_svm(np.zeros((len(labels), 2)), labels, range(len(labels)), SEARCH)


def test_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truths = random.choice(["a", "b", "c"], 200).tolist()
    predictions = random.choice(["a", "b", "c", "unknown"], 200).tolist()
    result = evaluate(truths, predictions)
    assert result.accuracy == pytest.approx(accuracy_score(truths, predictions))
    classes = {"labels": ["a", "b", "c"]}
    assert result.macro_f1 == pytest.approx(
        f1_score(truths, predictions, average="macro", **classes)
    )
    precisions = precision_score(truths, predictions, average=None, **classes)
    assert [score.precision for score in result.classes.values()] == pytest.approx(precisions)
    assert sum(row["unknown"] for row in result.confusion.values()) == predictions.count("unknown")


def test_thinning_keeps_the_mix_of_classes_and_loses_none():
    codes = np.array([0] * 9 + [1] + [2] * 4)
    assert codes[one_in(3, codes)].tolist() == [0, 0, 0, 1, 2, 2]
