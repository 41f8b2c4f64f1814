"""A waiting trial, from a list of its fields to fields by name."""

import json


def convert(content: bytes) -> bytes:
    """The arrays after the line of JSON keep their order, so they stay as they are."""
    line, _, arrays = content.partition(b"\n")
    trial, birth = json.loads(line)
    names = "number", "individual", "genotype", "seed", "replicates", "state"
    fields = {"version": 2, "trial": dict(zip(names, trial, strict=True))}
    if birth:
        fields["birth"] = dict(zip(("size", "operator", "parents"), birth, strict=True))
    return json.dumps(fields).encode() + b"\n" + arrays
