"""`evod predict` against a script with pandas and an MLP: whole commands, from CSV to CSV."""

import compileall
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import EVOD

import evod
from benchmarks.measuring import heading, row, seconds, side_by_side, times

# With the quickest reader and writer that pandas' users have, which are Arrow's.
PEER = """
import pickle, sys, pandas, pyarrow, pyarrow.csv
model = pickle.load(open("mlp.pickle", "rb"))
shares = model.predict_proba(pandas.read_csv("new.csv", engine="pyarrow")).astype("float32")
columns = {"prediction": model.classes_[shares.argmax(1)], **dict(zip(model.classes_, shares.T))}
pyarrow.csv.write_csv(pyarrow.table(columns), sys.stdout.buffer)
"""


def table(rows):
    inputs = np.random.default_rng(0).normal(size=(rows, 12)).round(4)
    value = inputs[:, :6].sum(axis=1) + (inputs[:, 6:9] * inputs[:, 9:]).sum(axis=1)
    frame = pd.DataFrame(inputs, columns=[f"x{n}" for n in range(12)])
    return frame.assign(target=np.array(["low", "mid", "high"])[np.digitize(value, [-1.2, 1.2])])


def whole(*command):
    with Path("out.csv").open("wb") as output:
        run = partial(subprocess.run, command, stdout=output, stderr=subprocess.DEVNULL, check=True)
        return seconds(run)


def main():
    compileall.compile_dir(Path(evod.__file__).parent, quiet=1)  # As installing it does.
    rows = table(1_005_000)
    train, new = rows[:5000], rows[5000:].drop(columns="target")
    experiment = evod.run(
        train, "target", name="model", trials=100, url="evod.db", workers=0, quiet=True
    )
    experiment.export("model.json")
    mlp = make_pipeline(StandardScaler(), MLPClassifier((8,), "tanh", early_stopping=True))
    Path("mlp.pickle").write_bytes(pickle.dumps(mlp.fit(train[new.columns], train["target"])))
    contenders = {
        "peer": partial(whole, sys.executable, "-c", PEER),
        "json": partial(whole, *EVOD, "predict", "model.json", "new.csv"),
        "name": partial(whole, *EVOD, "predict", "model", "new.csv", "--url", "evod.db"),
    }
    print(f"evod's network reads {len(experiment.model().columns)} of the 12 columns.\n")
    heading("rows", "pandas and an MLP, s", "a JSON model, s", "ratio", "an experiment, s", "ratio")
    for count in 100, 100_000, 1_000_000:
        new[:count].to_csv("new.csv", index=False)
        peer, *ours = side_by_side(contenders, rounds=5).values()
        cells = (cell for own in ours for cell in (f"{own:.2f}", times(peer / own)))
        row(f"{count:,}", f"{peer:.2f}", *cells)
