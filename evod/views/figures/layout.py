"""Where a network's units and connections go: Sugiyama's layered layout.

A connection that skips columns gets a waypoint in each, which takes room as a unit does, so
that it passes between the units there and never behind one.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from evod.networks.model import depths
from evod.networks.network import BIAS, Network

SWEEPS = 12

Point = tuple[int, float]
"""A column, and a distance from the top."""


class Layout(NamedTuple):
    units: dict[int, Point]
    """By the unit's number. Unused inputs are absent."""
    routes: dict[tuple[int, int], list[Point]]
    """By (source, destination): a point in each column from the one to the other."""
    columns: int
    height: float
    pitch: float
    """The least distance between two units in a column."""


@dataclass(eq=False)
class _Node:
    is_unit: bool
    y: float = 0.0
    room: float = 0.0
    before: list["_Node"] = field(default_factory=list)
    after: list["_Node"] = field(default_factory=list)


def lay_out(network: Network, widest_pitch: float) -> Layout:
    """Distances are in points. Units draw closer than `widest_pitch` as columns fill."""
    links = [link for link in network.links() if link[0] != BIAS]
    column_of = _columns(network, {source for source, _ in links})
    nodes = {unit: _Node(is_unit=True) for unit in column_of}
    columns: list[list[_Node]] = [[] for _ in range(max(column_of.values()) + 1)]
    for unit, column in column_of.items():
        columns[column].append(nodes[unit])

    chains = {}
    for source, destination in links:
        chain = chains[source, destination] = [nodes[source]]
        for column in range(column_of[source] + 1, column_of[destination]):
            chain.append(_Node(is_unit=False))
            columns[column].append(chain[-1])
        chain.append(nodes[destination])
        for left, right in pairwise(chain):
            left.after.append(right)
            right.before.append(left)

    pitch = _share_room(columns, widest_pitch)
    _untangle(columns)
    top = min(column[0].y - pitch / 2 for column in columns)
    bottom = max(column[-1].y + pitch / 2 for column in columns)
    return Layout(
        {unit: (column_of[unit], node.y - top) for unit, node in nodes.items()},
        {
            link: list(enumerate([node.y - top for node in chain], column_of[link[0]]))
            for link, chain in chains.items()
        },
        len(columns),
        bottom - top,
        pitch,
    )


def _columns(network: Network, sources: set[int]) -> dict[int, int]:
    """Each unit's column: its depth, or the last for an output that feeds nothing."""
    depth = depths(network)
    first_output, last = network.inputs + network.hidden, max(depth)
    columns = {
        unit: last if unit >= first_output and unit not in sources else depth[unit]
        for unit in range(len(depth))
        if unit >= network.inputs or unit in sources
    }
    ranks = {column: rank for rank, column in enumerate(sorted(set(columns.values())))}
    return {unit: ranks[column] for unit, column in columns.items()}


def _share_room(columns: list[list[_Node]], widest_pitch: float) -> float:
    """Give each node its room, and return the pitch."""
    counts = [sum(node.is_unit for node in column) for column in columns]
    pitch = min(max(480 / max(counts), 11), widest_pitch)
    for column, units in zip(columns, counts, strict=True):
        waypoints = len(column) - units
        lane = min(pitch / 3, 240 / max(waypoints, 1))
        for node in column:
            node.room = pitch if node.is_unit else lane
    # Short columns spread out, or all their connections would meet in one knot.
    rooms = [sum(node.room for node in column) for column in columns]
    for column, room in zip(columns, rooms, strict=True):
        for node in column:
            node.room *= max(1, 0.75 * max(rooms) / room)
    return pitch


def _untangle(columns: list[list[_Node]]) -> None:
    """Order and place each column by its neighbours' mean heights. The last keeps its order."""
    for column in columns:
        _place(column, [0.0] * len(column))
    for sweep in range(SWEEPS):
        for column in columns if sweep % 2 else columns[::-1]:
            wishes = {}
            for node in column:
                # One side at a time undoes crossings; both sides then straighten the lines.
                side = node.before if sweep % 2 else node.after
                near = side if sweep < SWEEPS - 4 else node.before + node.after
                wishes[node] = fmean([other.y for other in near or [node]])
            if column is not columns[-1]:
                column.sort(key=wishes.__getitem__)
            _place(column, [wishes[node] for node in column])


def _place(column: list[_Node], wishes: list[float]) -> None:
    """Put the nodes in order and apart, nearest their wishes, by pooling adjacent violators."""
    offsets, used = [], 0.0
    pools: list[tuple[float, int]] = []
    for node, wish in zip(column, wishes, strict=True):
        offsets.append(used + node.room / 2)
        used += node.room
        total, count = wish - offsets[-1], 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            earlier_total, earlier_count = pools.pop()
            total, count = total + earlier_total, count + earlier_count
        pools.append((total, count))
    shifts = [total / count for total, count in pools for _ in range(count)]
    for node, offset, shift in zip(column, offsets, shifts, strict=True):
        node.y = offset + shift
