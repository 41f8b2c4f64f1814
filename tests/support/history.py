"""All that one seed must always give, and what must hold of any history."""

import evod

TABLES = "individuals", "lineage", "membership", "trials", "evaluations", "growth", "migrations"
TABLES += "twins", "metrics", "playoffs", "confirmations"


def history(url, name, trimmed=False):
    """Every row of the experiment's public tables, checked, without the experiment's id."""
    lab = evod.open(url)
    experiment, found = lab[name], {}
    for table in (*TABLES, "failures", "population"):
        query = f"SELECT * FROM {table} WHERE experiment_id = {experiment.id} ORDER BY 2, 3"
        rows = lab.sql(query if table == "lineage" else f"{query}, 4")
        found[table] = [{k: v for k, v in row.items() if k != "experiment_id"} for row in rows]
    _check(found, experiment.status(), experiment.problem, trimmed)
    return found


def _check(found, status, problem, trimmed):
    """Nothing is lost, doubled or orphaned."""
    individuals = {row["id"]: row for row in found["individuals"]}
    replicates = problem.replicates
    assert [row["trial"] for row in found["trials"]] == list(range(status["trials"]))
    assert status["evaluations"] == status["trials"] * replicates
    stored = {row["trial"] for row in found["evaluations"]}
    alive = {row["individual"] for row in found["population"]}
    assert [
        (row["trial"], row["replicate"], row["individual"]) for row in found["evaluations"]
    ] == [
        (row["trial"], replicate, row["individual"])
        for row in found["trials"]
        if not trimmed or row["individual"] in alive or row["trial"] in stored
        for replicate in range(replicates)
    ]
    assert sum(row["evaluations"] for row in individuals.values()) == status["evaluations"]
    assert sum(row["work"] for row in found["trials"]) == status["work"]
    for table in (
        "trials",
        "membership",
        "migrations",
        "twins",
        "playoffs",
        "confirmations",
        "failures",
    ):
        assert {row["individual"] for row in found[table]} <= individuals.keys()
    assert all(row["parent"] in individuals for row in found["lineage"])
    assert all(row["parent"] < row["child"] for row in found["lineage"])
    bred = {id_ for id_, row in individuals.items() if row["operator"] != "founder"}
    assert {row["child"] for row in found["lineage"]} == bred
    kinds = {row["trial"]: row["kind"] for row in found["trials"]}
    assert {n for n in kinds if kinds[n] == "birth"} == {
        i["born_trial"] for i in individuals.values()
    }
    assert [n for n in kinds if kinds[n] == "twin"] == [row["trial"] for row in found["twins"]]
    living = [(row["island"], row["individual"]) for row in found["population"]]
    assert len(set(living)) == len(living)
    assert all(row["rank"] <= problem.settings.search.population for row in found["population"])
