"""A whole genealogy as GraphML, which Gephi, Cytoscape, igraph and NetworkX read."""

import re
from io import BytesIO
from xml.sax.saxutils import escape

from sqlalchemy import Connection

from evod.store import individuals
from evod.store.experiments import Record

_ATTRIBUTES = {
    **dict.fromkeys(["genotype", "operator"], "string"),
    **dict.fromkeys(["born_trial", "connections", "evaluations", "diverged"], "long"),
    **dict.fromkeys(["mean", "loss", "score", "cost"], "double"),
}

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def graphml(connection: Connection, record: Record) -> bytes:
    """A node for each individual, with its id, and an edge from each parent to its child."""
    file = BytesIO()

    def write(line: str) -> None:
        file.write(_NOT_XML.sub("", line).encode() + b"\n")

    write('<?xml version="1.0" encoding="UTF-8"?>')
    write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">')
    write('<key id="name" for="graph" attr.name="name" attr.type="string"/>')
    for name, kind in _ATTRIBUTES.items():
        write(f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>')
    write(f'<graph edgedefault="directed"><data key="name">{escape(record.name)}</data>')
    for id_, *values in individuals.everyone(connection, record.id, list(_ATTRIBUTES)):
        data = "".join(
            f'<data key="{name}">{escape(value) if isinstance(value, str) else value}</data>'
            for name, value in zip(_ATTRIBUTES, values, strict=True)
            if value is not None
        )
        write(f'<node id="{id_}">{data}</node>')
    for parent, child in individuals.descent(connection, record.id):
        write(f'<edge source="{parent}" target="{child}"/>')
    write("</graph></graphml>")
    return file.getvalue()
