"""One part's results: a database that the daemon fills, and the trainings of given networks."""

import json
from collections import defaultdict
from hashlib import sha256
from pathlib import Path
from typing import Any

import evod

Row = dict[str, Any]


class Study:
    def __init__(self, name: str, folder: Path, workers: int | None) -> None:
        self._config = Path(__file__).with_name(f"{name}.toml")
        self._database, self._evaluations = folder / f"{name}.db", folder / name
        self._workers = workers

    def run(self) -> evod.Lab:
        """Run or resume the experiments of the part's config file."""
        evod.run_config(self._config, url=self._database, workers=self._workers)
        return evod.open(self._database)

    def evaluate(self, task: str, genotype: str, **settings: Any) -> Row:
        """`evod.evaluate`, which stores nothing itself, remembered in the folder."""
        question = json.dumps([task, genotype, settings], sort_keys=True)
        path = self._evaluations / f"{sha256(question.encode()).hexdigest()[:16]}.json"
        if not path.exists():
            self._evaluations.mkdir(exist_ok=True)
            draft = path.with_suffix(".draft")
            draft.write_text(json.dumps(evod.evaluate(task, genotype, **settings)))
            draft.replace(path)
        return json.loads(path.read_text())


def grouped(rows: list[Row], key: str) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return dict(groups)


def column(rows: list[Row], key: str) -> list[Any]:
    return [row[key] for row in rows]
