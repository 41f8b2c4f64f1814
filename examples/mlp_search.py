"""Search the architecture of a scikit-learn network, for accuracy against its number of weights."""

import warnings

from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

import evod

X, y = load_digits(return_X_y=True)


def accuracy(genome, seed):
    """One noisy evaluation: the seed picks the split and the first weights."""
    train_x, test_x, train_y, test_y = train_test_split(X / 16, y, random_state=seed)
    model = MLPClassifier(
        [genome["width"]] * genome["depth"],
        activation=genome["activation"],
        learning_rate_init=genome["rate"],
        max_iter=15,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(train_x, train_y)
    return {"fitness": model.score(test_x, test_y), "weights": sum(w.size for w in model.coefs_)}


space = evod.Space(
    width=evod.Integer(4, 128, log=True),
    depth=evod.Integer(1, 3),
    activation=evod.Choice("relu", "tanh"),
    rate=evod.Real(1e-4, 0.1, log=True),
)
problem = evod.Problem(accuracy, space, direction="maximize", cost="weights")

if __name__ == "__main__":
    for row in evod.run(problem, evaluations=150, name="mlp").front():
        print(f"{row['cost']:8,.0f} weights  {row['fitness']:.1%}  {row['genome']}")
