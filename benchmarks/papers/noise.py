"""How good GENITOR's winners really are, when they were chosen on noisy trainings."""

from itertools import product
from statistics import fmean

from benchmarks.papers.innervator import XOR_SOLVED
from benchmarks.papers.page import claims, count, number, spread, table
from benchmarks.papers.study import Study, column, grouped

WINNERS = f"""
    SELECT series, i.evaluations, i.mean AS seen,
        avg(c.tsse) AS fresh, avg(c.tsse < {XOR_SOLVED}) AS solved
    FROM experiments e
    JOIN individuals i ON i.experiment_id = e.id AND i.id = e.leader
    JOIN confirmations c ON c.experiment_id = e.id
    GROUP BY e.id"""


def report(study: Study) -> dict[str, str]:
    lab = study.run()
    winners = grouped(lab.sql(WINNERS), "series")

    def figures(kind: str, replicates: int, key: str) -> list[float]:
        return column(winners[f"{kind}-with-{replicates}"], key)

    def default_wins(replicates: int) -> tuple[str, str, str, bool]:
        names = [f"{kind}-with-{replicates}" for kind in ("default", "plain")]
        ours, plain = sorted(lab.compare(names), key=lambda row: names.index(row["name"]))
        return (
            f"The default's winners are better, with `replicates = {replicates}`",
            "lower fresh TSSE",
            f"{number(ours['median'])} against {number(plain['median'])}",
            ours["best"] and plain["p"] < 0.05,
        )

    head = ["GENITOR", "replicates", "winner's evaluations", "their TSSE", "fresh TSSE"]
    rows = [
        (
            kind,
            replicates,
            *(spread(figures(kind, replicates, key)) for key in ("evaluations", "seen", "fresh")),
            f"{fmean(figures(kind, replicates, 'solved')):.1%}",
            count([share >= 0.98 for share in figures(kind, replicates, "solved")]),
        )
        for replicates, kind in product((1, 16), ("plain", "default"))
    ]
    return {
        "noise": table([*head, "solved", "winners that solve 98%"], rows),
        "noise targets": claims(default_wins(1), default_wins(16), source="target"),
    }
