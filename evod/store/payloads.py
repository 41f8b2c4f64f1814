"""The rows of `waiting`: trials that are planned, and results that came before their turn."""

from typing import Any

from evod.core.blobs import pack, unpack
from evod.core.trial import Child, Failure, GrowthStep, Individual, Result, SearchState, Trial

VERSION = 2


def _fields(content: bytes) -> dict[str, Any]:
    fields: dict[str, Any] = unpack(content)
    if (version := fields.pop("version")) != VERSION:
        raise ValueError(f"a waiting trial is stored in format {version}, not {VERSION}")
    return fields


def pack_trial(trial: Trial, search: SearchState) -> bytes:
    """With the birth or the twin that it is for, of which no other row tells yet."""
    fields: dict[str, Any] = {"version": VERSION, "trial": trial._asdict()}
    if (born := search.individuals[trial.individual]).born_trial == trial.number:
        fields["birth"] = {"size": born.size, "operator": born.operator, "parents": born.parents}
    if twin := search.twins.get(trial.number):
        fields["twin"] = twin._asdict()
    return pack(fields)


def restore_trial(content: bytes, search: SearchState) -> None:
    fields = _fields(content)
    search.waiting.append(trial := Trial(**fields["trial"]))
    if birth := fields.get("birth"):
        birth |= {"parents": tuple(birth["parents"]), "born_trial": trial.number}
        search.individuals[trial.individual] = Individual(trial.individual, trial.genotype, **birth)
    if twin := fields.get("twin"):
        search.twins[trial.number] = Child(**twin | {"parents": tuple(twin["parents"])})


def pack_result(result: Result) -> bytes:
    named = {
        key: [item._asdict() for item in getattr(result, key)] for key in ("growth", "failures")
    }
    return pack({"version": VERSION, **result._asdict(), **named})


def unpack_result(content: bytes) -> Result:
    result = Result(**(fields := _fields(content)))
    return result._replace(
        growth=tuple(GrowthStep(**s | {"sizes": tuple(s["sizes"])}) for s in fields["growth"]),
        metrics=tuple(map(tuple, fields["metrics"])),
        failures=tuple(Failure(**failure) for failure in fields["failures"]),
    )
