"""A network and an ancestry in Graphviz's DOT language."""

from collections.abc import Mapping, Sequence
from typing import Any

from evod.core.arrays import Floats
from evod.core.objective import Objective
from evod.networks.network import BIAS, Network
from evod.views.style import FAINT, FEW, INK, MUTED, colour, plain, signed, strengths


def network_dot(
    network: Network,
    input_names: Sequence[str],
    output_names: Sequence[str],
    weights: Floats | None = None,
) -> str:
    """The network from left to right, less its unused inputs. A bias is written in its unit."""
    names = [plain(name) for name in network.names(input_names, output_names)]
    links = list(network.links())
    values = dict.fromkeys(links) if weights is None else dict(zip(links, weights, strict=True))
    sources = {source for source, _ in links}
    inputs = [unit for unit in range(network.inputs) if unit in sources]
    lines = ["rankdir=LR", f"ranksep={0.6 + min(len(links) / 150, 5):.1f}", "nodesep=0.15"]
    lines += [f"{unit} [label={_quoted(names[unit])}, shape=plaintext]" for unit in inputs]
    lines.append(f"{{rank=source; {' '.join(map(str, inputs))}}}")
    for unit in range(network.inputs, network.inputs + len(network.units)):
        label = [names[unit]]
        if (BIAS, unit) in values:
            bias = values[BIAS, unit]
            label.append("bias" if bias is None else f"bias {signed(bias)}")
        is_output = unit >= network.inputs + network.hidden
        lines.append(f"{unit} [label={_quoted(*label)}, penwidth={2 if is_output else 1}]")
        if is_output and unit not in sources:
            lines.append(f"{{rank=sink; {unit}}}")
    for (source, unit), strength in zip(links, strengths(network, weights), strict=True):
        if source != BIAS:
            weight = values[source, unit]
            ink = _quoted(colour(weight))
            style = f"color={ink}, penwidth={0.5 + 3 * strength:.2f}"
            if weight is not None:
                use = "label" if len(links) <= FEW else "tooltip"
                style += f", fontcolor={ink}, {use}={_quoted(signed(weight))}"
            lines.append(f"{source} -> {unit} [{style}]")
    return _digraph("network", lines)


def lineage_dot(rows: Sequence[Mapping[str, Any]], objective: Objective) -> str:
    """A family tree, oldest at the top, from the rows of `Reader.lineage`."""
    lines = [f'node [shape=box, style="rounded,filled", fillcolor="{FAINT}"]']
    for row in rows:
        figures = [f"{row['connections']:,} connections"] if "connections" in row else []
        if row["fitness"] is not None:
            figures.append(f"{objective.name} {objective.text(row['fitness'])}")
        if row["gain"] is not None:
            figures.append(f"gain {signed(row['gain'])}")
        title = f"{row['individual']}: {plain(row['operator'])}"
        label = _quoted(*filter(None, [title, ", ".join(figures), plain(row["change"], 64)]))
        style = f'color="{colour(row["gain"])}", penwidth={1 if row["depth"] else 2.5}'
        lines.append(f"{row['individual']} [label={label}, {style}]")
        lines += [f"{parent} -> {row['individual']}" for parent in dict.fromkeys(row["parents"])]
    absent = {parent for row in rows for parent in row["parents"]}
    absent -= {row["individual"] for row in rows}
    lines += [f'{parent} [style="rounded,dashed", color="{MUTED}"]' for parent in sorted(absent)]
    return _digraph("lineage", lines)


def _digraph(name: str, lines: list[str]) -> str:
    defaults = [
        f'node [fontname="Helvetica", fontsize=11, fontcolor="{INK}", color="{INK}", height=0.3]',
        f'edge [fontname="Helvetica", fontsize=9, color="{MUTED}", arrowsize=0.5]',
    ]
    return f"digraph {name} {{\n" + "".join(f"  {line};\n" for line in defaults + lines) + "}\n"


def _quoted(*lines: str) -> str:
    # Graphviz reads HTML entities in ordinary strings too.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(line.translate(escapes) for line in lines) + '"'
