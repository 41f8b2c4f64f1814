"""A trained network's probabilities made true, and its decision rule set to a wanted rate.

Training weighs rare classes up, so that the raw outputs decide well but overstate those classes.
Both steps read search rows only, and neither depends on how the network was trained.
"""

import numpy as np

from evod.core.arrays import Array, Doubles
from evod.core.errors import InputError, suggest
from evod.networks.model import Model
from evod.networks.task import Task
from evod.problems.tables.lbfgs import minimise
from evod.problems.tables.scores import classes
from evod.problems.tables.table import Sample

ROWS, CELLS = 20_000, 1_000_000
"""The most that a sample holds, unless its classes are too many for that."""


def sample(task: Task) -> Sample | None:
    """An equal share for each class, so that a rare one keeps all of its rows."""
    if task.kind == "regression":
        return None
    truth = classes(task.targets)
    counts = np.bincount(truth)
    most = min(ROWS, CELLS // (task.inputs.shape[1] + task.targets.shape[1]))
    share = len(truth) if len(truth) <= most else max(most // len(counts), 4)
    rows = np.random.default_rng(0).permutation(len(truth))
    rows = rows[np.argsort(truth[rows], stable=True)]
    rows = rows[np.arange(len(rows)) - (counts.cumsum() - counts)[truth[rows]] < share]
    weights = (counts / np.minimum(counts, share).clip(1))[truth[rows]]
    return Sample(task.inputs[rows], truth[rows].astype(np.int32), weights.astype(np.float32))


def calibrated(model: Model, sample: Sample) -> Model:
    """Platt's scaling. Shifts are for rare classes alone: among others the likeliest must win.

    The network has learnt these rows, so its sharpness is then shrunk by van Houwelingen and
    le Cessie's factor: the share of its gain in likelihood that mere fitting does not explain.
    """
    logits = _logits(model, sample)
    shifted = model.preprocessing.description.metric == "balanced accuracy"
    rows = np.bincount(sample.classes, sample.weights, len(logits))
    # Platt's soft targets keep the fit finite where the network makes no mistake.
    doubt = 1 / (rows[sample.classes] + 2)
    truth = np.tile(doubt / (len(logits) - 1), (len(logits), 1))
    truth[sample.classes, np.arange(len(doubt))] = 1 - doubt
    spread = float(logits.std()) or 1.0

    def objective(point: Array, sharpens: bool = True) -> tuple[float, Array]:
        net = point[0] / spread * logits + point[1:, None]
        net -= net.max(axis=0)
        net -= np.log(np.exp(net).sum(axis=0))
        errors = (np.exp(net) - truth) * sample.weights
        slopes = np.r_[sharpens * (errors * logits).sum() / spread, shifted * errors.sum(axis=1)]
        return float(-(truth * net * sample.weights).sum()), slopes

    priors = np.log(rows.clip(1) / rows.sum())
    point = minimise(objective, np.r_[spread, priors * shifted])
    gain = 2 * (objective(np.r_[0, priors])[0] - objective(point)[0])
    shrinkage = 1 - model.network.connections / gain if gain > 0 else 0
    point[0] = max(point[0] * max(shrinkage, 0.5), 0.01 * spread)
    if shifted:
        point = minimise(lambda point: objective(point, sharpens=False), point)
    shifts = _as_outputs(model, point[1:]) if shifted else ()
    return model.with_target(sharpness=float(f"{point[0] / spread:.4g}"), shifts=shifts)


def with_rule(
    model: Model,
    sample: Sample,
    recall: float | None,
    precision: float | None,
    positive: object = None,
) -> Model:
    """It answers `positive`, by default the rarest class, just often enough to find the share
    `recall` of its rows; or as often as it can while the share `precision` of those is right."""
    wanted = precision if recall is None else recall
    if wanted is None or None not in (recall, precision) or not 0 < wanted <= 1:
        raise InputError("Give either a recall or a precision, as a share such as 0.9.")
    labels = model.preprocessing.target.labels
    if positive is not None and str(positive) not in labels:
        raise InputError(f"There is no class {positive!r}. {suggest(str(positive), labels)}")
    rows = np.bincount(sample.classes, sample.weights, len(labels))
    rarest = len(rows) - 1 - int(rows[::-1].argmin())
    chosen = rarest if positive is None else labels.index(str(positive))

    logits = _logits(model, sample)
    margins = logits[chosen] - np.delete(logits, chosen, axis=0).max(axis=0)
    cuts, place = np.unique(-margins, return_inverse=True)  # From the surest row down.
    answered = np.bincount(place, sample.weights).cumsum()
    found = np.bincount(place, sample.weights * (sample.classes == chosen)).cumsum()
    if recall is not None:
        last = int(np.argmax(found >= recall * found[-1]))
    elif (enough := found >= wanted * answered).any():
        last = int(np.argmax(found == found[enough].max()))
    else:
        raise InputError(
            f"This network reaches a precision of at most {(found / answered).max():.2f} for "
            f"{labels[chosen]!r}. Ask for less, or pick a larger one from `evod front`."
        )
    lean = np.r_[cuts, cuts[-1] + 1][last : last + 2].mean()
    return model.with_target(leans=_as_outputs(model, lean * np.eye(len(labels))[chosen], 9))


def _logits(model: Model, sample: Sample) -> Doubles:
    """`[class, row]`. A binary network's one output is for the second class."""
    net = np.nan_to_num(model.net(sample.inputs)).T.astype(np.float64)
    return np.vstack([np.zeros_like(net), net]) if len(net) == 1 else np.ascontiguousarray(net)


def _as_outputs(model: Model, by_class: Doubles, digits: int = 4) -> tuple[float, ...]:
    by_output = np.diff(by_class) if model.network.outputs == 1 else by_class
    return tuple((by_output.round(digits) + 0.0).tolist())
