"""The flash that a network's integer C takes on a Cortex-M0+, from its wiring alone."""

from evod.networks.network import BIAS, Network
from evod.networks.preprocessing import Preprocessing


def flash_bytes(network: Network, preprocessing: Preprocessing) -> int:
    """Never less than the linked size."""
    links = [s for unit in network.units for s in unit.sources if s != BIAS]
    features = [preprocessing.features[s] for s in set(links) if s < network.inputs]
    inputs = sum(16 if f.knee else 8 if f.kind in ("number", "date") else 4 for f in features)
    return 250 + 2 * len(links) + 4 * len(network.units) + inputs
