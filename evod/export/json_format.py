"""A model as readable JSON, which evod can load again."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from evod.core.errors import InputError
from evod.networks.description import Description
from evod.networks.model import Model
from evod.networks.network import BIAS, Activation, Network, Unit
from evod.networks.preprocessing import Feature, LabelType, Preprocessing, Target

FORMAT = "evod-model"
VERSION = 2
"""Version 1 differs only in lacking keys, whose defaults give what it meant."""

_LARGEST = float(str(np.finfo(np.float32).max))
_COLUMN_KINDS = ({"number", "missing"}, {"date", "missing"}, {"category"})
_OUTPUT_ACTIVATION = {"binary": "logistic", "multiclass": "softmax", "regression": "linear"}
Weight = Annotated[float, Field(ge=-_LARGEST, le=_LARGEST)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class _Scaled(_Part):
    column: str
    kind: Literal["number", "date"]
    center: float
    scale: float = Field(gt=0)
    origin: float = 0.0
    knee: float = Field(default=0.0, ge=0)
    period: float = Field(default=0.0, ge=0)
    low: float | None = None
    high: float | None = None
    whole: bool = False


class _Category(_Part):
    column: str
    kind: Literal["category"]
    level: str
    by_value: bool = False
    keep_case: bool = False


class _Missing(_Part):
    column: str
    kind: Literal["missing"]


class _Labelled(_Part):
    column: str
    kind: Literal["patterns", "binary", "multiclass"]
    labels: tuple[str, ...] = Field(min_length=1)
    label_type: LabelType = "text"
    sharpness: Weight = Field(default=1.0, gt=0)
    shifts: tuple[Weight, ...] = ()
    leans: tuple[Weight, ...] = ()


class _Regression(_Part):
    column: str
    kind: Literal["regression"]
    center: float
    scale: float = Field(gt=0)
    low: float | None = None
    high: float | None = None


class _Unit(_Part):
    activation: Activation
    bias: Weight | None = None
    sources: list[int]
    weights: list[Weight]


class _Document(_Part):
    format: str
    version: int
    target: _Labelled | _Regression = Field(discriminator="kind")
    features: list[Annotated[_Scaled | _Category | _Missing, Field(discriminator="kind")]]
    units: list[_Unit]
    columns: list[str] = Field(default=[])
    description: Description = Field(default_factory=Description)

    @property
    def outputs(self) -> int:
        if isinstance(self.target, _Regression) or self.target.kind == "binary":
            return 1
        return len(self.target.labels)

    @model_validator(mode="after")
    def _check_columns(self) -> Self:
        kinds: dict[str, set[str]] = {}
        for feature in self.features:
            kinds.setdefault(feature.column, set()).add(feature.kind)
            if not any(kinds[feature.column] <= allowed for allowed in _COLUMN_KINDS):
                raise ValueError(f"column {feature.column!r} is of two kinds")
        if isinstance(self.target, _Labelled):
            labels = self.target.labels
            if len(set(labels)) < len(labels):
                raise ValueError("the target has a label twice")
            if self.target.kind == "binary" and len(labels) != 2:
                raise ValueError("a binary target needs two labels")
            for label in labels:
                {"integer": int, "number": float}.get(self.target.label_type, str)(label)
            if {len(self.target.shifts), len(self.target.leans)} - {0, self.outputs}:
                raise ValueError("the target needs one shift and one lean for each output")
        return self

    @model_validator(mode="after")
    def _check_wiring(self) -> Self:
        for index, unit in enumerate(self.units):
            earlier = range(len(self.features) + index)
            if unit.sources != sorted({source for source in unit.sources if source in earlier}):
                raise ValueError(f"units.{index} needs earlier units as sources, ascending")
            if len(unit.weights) != len(unit.sources):
                raise ValueError(f"units.{index} needs one weight for each source")
        return self

    @model_validator(mode="after")
    def _check_outputs(self) -> Self:
        if len(self.units) < self.outputs:
            raise ValueError(f"the target needs {self.outputs} output units")
        outputs = self.units[-self.outputs :]
        needed = _OUTPUT_ACTIVATION.get(self.target.kind)
        if needed and any(unit.activation != needed for unit in outputs):
            raise ValueError(f"the outputs of a {self.target.kind} target must be {needed}")
        first_output = len(self.features) + len(self.units) - self.outputs
        softmax = [index for index, unit in enumerate(self.units) if unit.activation == "softmax"]
        if softmax and (
            softmax != list(range(len(self.units)))[-self.outputs :]
            or any(source >= first_output for unit in outputs for source in unit.sources)
        ):
            raise ValueError("softmax is for all the outputs alone, and none may feed another")
        return self


def render(model: Model) -> str:
    """The file's text, with a line for each feature and each unit."""
    target = model.preprocessing.target
    parts: dict[str, type[_Part]] = {"category": _Category, "missing": _Missing}
    features = [_fields(f, parts.get(f.kind, _Scaled)) for f in model.preprocessing.features]
    units = []
    for unit, incoming in zip(model.network.units, model.incoming().values(), strict=True):
        # By way of text, for the fewest digits that give the same float32.
        weights = {source: float(str(np.float32(weight))) for source, weight in incoming.items()}
        bias = {"bias": weights.pop(BIAS)} if BIAS in weights else {}
        wiring = {"sources": list(weights), "weights": list(weights.values())}
        units.append({"activation": unit.activation, **bias, **wiring})
    target_fields = _fields(target, _Regression if target.kind == "regression" else _Labelled)
    return (
        f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION},\n'
        f'  "target": {_line(target_fields)},\n'
        f'  "columns": {json.dumps(model.preprocessing.columns)},\n'
        f'  "description": {_description(model.preprocessing.description)},\n'
        f'  "features": {_lines(features)},\n'
        f'  "units": {_lines(units)}\n}}\n'
    )


def _fields(value: Feature | Target, part: type[_Part]) -> dict[str, Any]:
    """Those that the file's `part` has, unless they are at its defaults."""
    fields, declared = asdict(value).items(), part.model_fields
    return {name: it for name, it in fields if name in declared and it != declared[name].default}


def _description(description: Description) -> str:
    """Less what is empty."""
    whole = asdict(description, dict_factory=lambda items: {k: v for k, v in items if v})
    whole["header"] = description.header
    columns = _lines(whole.pop("columns", []))
    return f'{_line(whole)[:-1]}, "columns": {columns}}}'


def _line(fields: dict[str, Any]) -> str:
    return json.dumps(fields, ensure_ascii=False)


def _lines(items: list[dict[str, Any]]) -> str:
    return "[" + ",".join(f"\n    {_line(item)}" for item in items) + "\n  ]"


def load(path: str | Path) -> Model:
    """Read a model that `evod export` wrote, and check all of it."""
    document = _read(Path(path))
    units, weights = [], []
    for unit in document.units:
        bias = [] if unit.bias is None else [unit.bias]
        units.append(Unit((*[BIAS] * len(bias), *unit.sources), unit.activation))
        weights += [*bias, *unit.weights]
    features = tuple([Feature(**dict(feature)) for feature in document.features])
    return Model(
        Network(len(features), document.outputs, tuple(units)),
        np.array(weights, np.float32),
        Preprocessing(
            features, Target(**dict(document.target)), tuple(document.columns), document.description
        ),
    )


def _read(path: Path) -> _Document:
    cure = "Write one with: evod export NAME FILE.json"
    try:
        text = path.read_text("utf-8-sig")
        header = json.loads(text)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a JSON model, or is damaged: {error}. {cure}") from None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(f"{path} is JSON, but not an evod model. {cure}")
    version = header.get("version")
    if version not in range(1, VERSION + 1):
        if isinstance(version, int) and version > VERSION:
            raise InputError(
                f"{path} has format version {version}, and this evod reads up to {VERSION}. "
                "Upgrade evod."
            )
        raise InputError(f"{path} is damaged: {version!r} is no format version. Export it again.")
    try:
        return _Document.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        cause = f"{place}: {first['msg']}" if place else first["msg"].removeprefix("Value error, ")
        raise InputError(f"{path} is damaged: {cause}. Export it again.") from None
