"""The memory that a network's integer C takes on a Cortex-M0+, from its wiring alone.

The tables' sizes are exact. Those of the code were measured with arm-none-eabi-gcc 12.2 and `-Os`,
and rounded up. They include the call, and a margin for the compiler's whims.
"""

from typing import NamedTuple

from evod.networks.network import BIAS, Network
from evod.networks.preprocessing import Preprocessing

WORD = 16
"""A link is one word of this many bits, for its weight and its source, if there is room."""

MOST_PACKED = 128
"""With more inputs and hidden units than this, a weight has a word to itself."""

SMALL = 500
"""Only a network within this many bytes is unrolled. Its size then hangs on its weights, and the
estimate allows for the worst."""


class Parts(NamedTuple):
    """What the size of the C depends on."""

    numbers: int
    squashed: int
    """How many of the numbers are."""
    matches: int
    """The inputs for categories and missing values."""
    hidden: tuple[str, ...]
    """Each one's activation."""
    outputs: int
    links: int
    fan_in: int
    """The most links into one unit."""
    kind: str
    bounds: int
    """How many ends a quantity is held within."""

    @classmethod
    def of(cls, network: Network, preprocessing: Preprocessing) -> "Parts":
        target, units = preprocessing.target, network.units
        fan_ins = [len(unit.sources) - (unit.sources[:1] == (BIAS,)) for unit in units]
        used = set().union(*[unit.sources for unit in units])
        features = [preprocessing.features[n] for n in used if 0 <= n < network.inputs]
        numbers = [feature for feature in features if feature.kind in ("number", "date")]
        # Outputs that have a curve are held as hidden units, and each is read out by one link.
        read_out = network.outputs if target.kind == "patterns" else 0
        hidden = [unit.activation for unit in units[: network.hidden + read_out]]
        return cls(
            numbers=len(numbers),
            squashed=sum([feature.knee > 0 for feature in numbers]),
            matches=len(features) - len(numbers),
            hidden=tuple(["tanh" if each == "logistic" else each for each in hidden]),
            outputs=network.outputs,
            links=sum(fan_ins) + read_out,
            fan_in=max(fan_ins),
            kind=target.kind,
            bounds=(target.low is not None) + (target.high is not None),
        )

    @property
    def values(self) -> int:
        return self.numbers + self.matches + len(self.hidden)

    @property
    def weight_bits(self) -> int:
        """What a link's word has left beside the place of its source."""
        if self.values > MOST_PACKED:
            return WORD
        return WORD - max(self.values - 1, 1).bit_length()

    def flash_bytes(self, weight_bits: int) -> int:
        return self._unrolled() if self.is_unrolled(weight_bits) else self._looped(weight_bits)

    def is_unrolled(self, weight_bits: int) -> bool:
        """Whether a line of code for each unit is smaller than tables and a loop."""
        return self._unrolled() <= min(self._looped(weight_bits), SMALL)

    def ram_bytes(self) -> int:
        """All of it is stack."""
        return 2 * self.values + 80

    def _looped(self, weight_bits: int) -> int:
        link = 2 if weight_bits < WORD else 3 if self.values <= 256 else 4
        tables = (
            (12 if self.numbers + self.matches > 256 else 8) * (self.numbers + self.squashed)
            + 4 * self.matches
            + (6 if self.fan_in > 255 else 4) * (len(self.hidden) + self.outputs)
            + link * self.links
        )
        curves = set(self.hidden)
        # The compiler does away with a loop that runs once.
        inputs = 30 * (self.numbers > 0) + 20 * (self.numbers > 1) + 24 * (self.matches > 1)
        inputs += (self.numbers > 0) * (14 * (self.matches > 0) + 10 * bool(curves))
        units = 25 * (self.outputs > 1 or bool(curves)) + 11 * (len(self.hidden) > 1)
        units += 22 * bool(curves - {"tanh"}) + 10 * ("relu" in curves) + 7 * (len(curves) > 1)
        answer = 30 * (self.outputs > 1) + 13 * (self.kind == "multiclass")
        large = 22 * (weight_bits == WORD) + 28 * (self.values > 200)
        total = 116 + tables + inputs + units + answer + large + self._routines()
        return total + min(max(total - 640, 0) // 10, 36)  # A wider margin, where it is small.

    def _unrolled(self) -> int:
        tanh = self.hidden.count("tanh")
        inputs = 49 * self.numbers + 16 * self.squashed + 14 * self.matches
        units = 12 * tanh + 40 * (len(self.hidden) - tanh) + 16 * (self.outputs - 1)
        return 56 + inputs + units + 11 * self.links + self._routines()

    def _routines(self) -> int:
        curves = 136 * ("tanh" in self.hidden) + 56 * ("elu" in self.hidden)
        return curves + 118 * (self.squashed > 0) + 12 * self.bounds


def flash_bytes(network: Network, preprocessing: Preprocessing) -> int:
    """Never less than the linked size. It does not rise when a link is cut."""
    parts = Parts.of(network, preprocessing)
    return parts.flash_bytes(parts.weight_bits)
