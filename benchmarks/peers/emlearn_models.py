"""scikit-learn's trees, forests and MLPs, turned into C by emlearn and linked for both chips.

They get every advantage. Their inputs come scaled and one-hot at no cost, each takes the smaller of
emlearn's two layouts, a lone tree does without the code that votes, and the test rows choose.
"""

import copy
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble, neural_network, tree
from sklearn.utils.class_weight import compute_sample_weight
from support.chips import M0, UNO, CortexM0, build, caller, linked_size

with np.errstate():  # Importing it makes NumPy raise at every underflow.
    import emlearn

LEAVES = 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024
FOREST_LEAVES, FOREST_TREES = (8, 16, 32, 64, 128, 256, 512), (3, 5, 10, 20, 40)
LAYERS = (2,), (4,), (8,), (16,), (32,), (32, 16)
TRAININGS = ("tanh", 0.03), ("tanh", 3.0), ("relu", 0.3)
"""Activations and L2 penalties."""

MOST_LEAVES = 4096
"""In a forest. That many take over 32 kB, which is all of an Uno's flash."""

MOST_INLINED = 2000
"""Nodes. Beyond, only the layout with tables is built: it is the smaller, and compiles quickly."""


def frontier(train, test, is_regression, is_balanced, score):
    """By rising flash, each model that scores higher than any smaller one."""
    both = pd.get_dummies(pd.concat([train, test]).drop(columns="target"), dtype=float)
    x, new = np.split(both.fillna(both[: len(train)].mean()).to_numpy(float), [len(train)])
    if is_regression:
        center, scale = train["target"].mean(), train["target"].std()
        y = ((train["target"] - center) / scale).to_numpy()
    else:
        labels, y = np.unique(train["target"].astype(str), return_inverse=True)
    weights = compute_sample_weight("balanced", y) if is_balanced else None

    def tested(answers):
        return score(answers * scale + center if is_regression else labels[answers])

    found = []
    for family in _trees, _mlps, _forests:
        models = [(size, tested(m[0]), m) for size, *m in family(x, y, weights, new, is_regression)]
        for size, value, model in _rising(models):
            least = 3.9 * size if size > MOST_INLINED else 0  # Bytes, for each node or weight.
            if not any(each["flash"] <= least and each["score"] >= value for each in found):
                found.append(_linked(*model) | {"score": value})
    return [each for *_, each in _rising([(each["flash"], each["score"], each) for each in found])]


def _rising(entries):
    best = -np.inf
    for entry in sorted(entries, key=lambda entry: (entry[0], -entry[1])):
        if entry[1] > best:
            best = entry[1]
            yield entry


def _integers(x, new):
    """Whole numbers as they are, since small constants make small code. Others are scaled."""
    reach = np.maximum(np.quantile(np.abs(x), 0.999, axis=0), 1e-9)
    gain = np.where((x == x.round()).all(axis=0) & (reach < 30_000), 1, 30_000 / reach)
    return [(rows * gain).round().clip(-32_000, 32_000).astype(np.int16) for rows in (x, new)]


def _trees(x, y, weights, new, is_regression):
    x, new = _integers(x, new)
    kind = tree.DecisionTreeRegressor if is_regression else tree.DecisionTreeClassifier
    criteria = ["squared_error"] if is_regression else ["gini", "entropy"]
    for leaves, criterion in product(LEAVES, criteria):
        model = kind(criterion=criterion, max_leaf_nodes=leaves, random_state=0).fit(x, y, weights)
        name = f"tree of {model.get_n_leaves()} leaves"
        yield model.tree_.node_count, model.predict(new), name, new, _tree_sources(model)


def _forests(x, y, weights, new, is_regression):
    x, new = _integers(x, new)
    kinds = ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier
    if is_regression:
        kinds = ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor
    for kind, leaves in product(kinds, FOREST_LEAVES):
        counts = [count for count in FOREST_TREES if count * leaves <= MOST_LEAVES]
        whole = kind(max(counts), max_leaf_nodes=leaves, max_features=0.5, random_state=0)
        votes = np.array([each.predict(new) for each in whole.fit(x, y, weights).estimators_])
        for count in counts:
            model, answers = copy.copy(whole), votes[:count].mean(axis=0)
            model.estimators_ = whole.estimators_[:count]
            if not is_regression:  # emlearn's trees have one vote each.
                answers = (votes[:count, :, None] == whole.classes_).sum(axis=0).argmax(axis=1)
            nodes = sum(each.tree_.node_count for each in model.estimators_)
            yield nodes, answers, f"forest of {count} x {leaves}", new, _tree_sources(model)


def _tree_sources(model):
    model = copy.deepcopy(model)
    trees = [each.tree_ for each in getattr(model, "estimators_", [model])]
    for each in trees:  # scikit-learn asks x <= t, and emlearn x < int(t).
        each.threshold[:] = np.floor(each.threshold) + 1
    for method in "loadable", "inline":
        if method == "loadable" or sum(each.node_count for each in trees) <= MOST_INLINED:
            function = "tree_0" if method == "inline" and len(trees) == 1 else "predict"
            try:
                source = emlearn.convert(model, method=method).save(name="peer")
            except ValueError:  # The layout with tables takes at most 127 inputs.
                continue
            yield source, f"peer_{function}(row, {model.n_features_in_})"


def _mlps(x, y, weights, new, is_regression):
    spread = np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    x, new = (((rows - x.mean(axis=0)) / spread).astype(np.float32) for rows in (x, new))
    kind = neural_network.MLPRegressor if is_regression else neural_network.MLPClassifier
    for layers, (activation, alpha) in product(LAYERS, TRAININGS):
        model = kind(hidden_layer_sizes=layers, activation=activation, alpha=alpha, random_state=0)
        with warnings.catch_warnings(action="ignore"):
            model.set_params(solver="lbfgs", max_iter=300).fit(x, y, weights)
        size, name = sum(w.size for w in model.coefs_), f"MLP of {'-'.join(map(str, layers))}"
        yield size, model.predict(new), name, new, _mlp_sources(model, is_regression)


def _mlp_sources(model, is_regression):
    """In emlearn 0.23 the other layout raises an error, and fixed point is not implemented."""
    activations = [model.activation] * (model.n_layers_ - 2) + [model.out_activation_]
    parts, width = (activations, model.coefs_, model.intercepts_), model.n_features_in_
    call = f"peer_{'regress1' if is_regression else 'predict'}(row, {width})"
    yield emlearn.net.c_generate_net_loadable(*parts, prefix="peer"), call


def _linked(answers, name, rows, sources):
    is_quantity, kind = answers.dtype.kind == "f", "float" if "MLP" in name else "int16_t"
    flags, on_m0, on_uno = (f"-I{emlearn.includedir}", "-w"), [], []
    for source, call in sources:
        Path("peer.h").write_text(source)
        if is_quantity:
            call = f"((union {{ float value; int32_t bits; }}){{{call}}}).bits"
        program = build(M0, caller("peer.h", call, kind), "peer", *flags)
        on_m0.append(linked_size(M0, program).flash)
        chip = CortexM0(program)
        found = np.int32([chip.answer(row) for row in rows[:5]])
        found = found.view(np.float32) if is_quantity else found
        assert np.allclose(found, answers[:5], atol=0.01), (name, call, found, answers[:5])
        try:
            size = linked_size(UNO, build(UNO, caller("peer.h", call, kind), "peer", *flags))
        except AssertionError:  # It does not link.
            continue
        on_uno += [size.flash] if size.flash <= 32_768 and size.ram <= 2048 else []
    return {"name": name, "flash": min(on_m0, default=10**9), "uno": min(on_uno, default=None)}
