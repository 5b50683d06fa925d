"""Classification metrics. They do without scikit-learn, which `passby evaluate` does not load."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ClassScore:
    precision: float
    recall: float
    f1: float
    count: int


@dataclass(frozen=True)
class Evaluation:
    """Only true labels have scores; a prediction of any other, such as `unknown`, is a miss."""

    count: int
    accuracy: float
    macro_f1: float
    classes: dict[str, ClassScore]
    confusion: dict[str, dict[str, int]]  # by true label, then by predicted label


def evaluate(truths: Sequence[str], predictions: Sequence[str]) -> Evaluation:
    pairs = Counter(zip(truths, predictions, strict=True))
    true, predicted = Counter(truths), Counter(predictions)
    labels = sorted(true)
    scores = {
        label: ClassScore(
            precision=pairs[label, label] / max(predicted[label], 1),
            recall=pairs[label, label] / true[label],
            f1=2 * pairs[label, label] / (true[label] + predicted[label]),
            count=true[label],
        )
        for label in labels
    }
    columns = labels + sorted(predicted.keys() - true.keys())
    return Evaluation(
        count=len(truths),
        accuracy=sum(pairs[label, label] for label in labels) / len(truths),
        macro_f1=sum(score.f1 for score in scores.values()) / len(scores),
        classes=scores,
        confusion={label: {other: pairs[label, other] for other in columns} for label in labels},
    )
