"""A trained network with its preprocessing: what predicts and is exported."""

from dataclasses import dataclass

from evod.values.arrays import Floats
from evod.values.network import Network
from evod.values.preprocessing import Preprocessing


@dataclass(frozen=True, eq=False)
class Model:
    network: Network
    weights: Floats
    """One for each connection, in the order of `Network.links`."""
    preprocessing: Preprocessing
