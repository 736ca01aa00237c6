"""Settings of the studies that run methods on simulated tables: `paper` and `stress`."""

# ruff: noqa: RUF012  (pydantic copies defaults)
import json
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from rankdex.core.errors import suggestion
from rankdex.settings import AS_SET, Settings


def listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [part.strip() for part in str(value).split(",") if part]


def _plain(name: str) -> str:
    if not (name.isascii() and name.replace("-", "_").isidentifier()):
        raise ValueError("a name starts with a letter, and has only letters, digits, '_' and '-'")
    return name


def _typed(value: Any) -> Any:
    """YAML scalars arrive as text, and no type is declared for a method's options."""
    if isinstance(value, list):
        return [_typed(item) for item in value]
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value


Name = Annotated[str, AfterValidator(_plain)]
Rows = Annotated[int, Field(ge=10, le=1_000_000)]
Widths = Annotated[tuple[Annotated[int, Field(ge=1)], ...], BeforeValidator(listed), AS_SET, Field(min_length=1)]


class _Function(Settings):
    """An entry that may be written as just `file.py:function` or `package.module:function`."""

    function: str

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return {"function": value} if isinstance(value, str) else value


class Method(_Function):
    options: dict[str, Annotated[Any, AfterValidator(_typed)]] = Field(default_factory=dict)
    cutoff: float | None = Field(default=None, gt=0)  # also give rates with smaller unit-length weights dropped


class Model(_Function):
    n: Rows | None = None  # the study's n and p, unless given
    p: Widths | None = None
    active: int = Field(default=5, ge=0)
    index: str | None = None  # a function of the true columns, in place of their signed sum


class Simulation(Settings):
    """Every method on every model and design. Entries in a config join those that the study comes with."""

    replications: int = Field(ge=1, le=10_000_000)
    batch_size: int = Field(default=200, ge=1)
    seed: int = Field(default=0, ge=0, lt=2**63)
    n: Rows
    p: Widths
    designs: dict[Name, str]
    models: dict[Name, Model]
    methods: dict[Name, Method]
    only: Annotated[tuple[str, ...], BeforeValidator(listed), AS_SET] = ()

    def chosen(self, entries: dict[str, Any]) -> dict[str, Any]:
        """The designs, models or methods that `only` names; all of a kind if it names none of them."""
        return {name: entry for name, entry in entries.items() if name in self.only} or entries

    @field_validator("designs", "models", "methods", mode="before")
    @classmethod
    def _join_defaults(cls, given: Any, info: ValidationInfo) -> Any:
        if not isinstance(given, dict):
            raise ValueError("it maps names to functions; to run only some of them, set only=NAME,NAME")
        joined = dict(cls.model_fields[str(info.field_name)].default)
        for name, entry in sorted(given.items()):
            default = joined.get(name)
            amends = isinstance(default, Settings) and isinstance(entry, dict) and "function" not in entry
            joined[name] = _amended(default, entry) if amends else entry
        return joined

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        known = [*self.designs, *self.models, *self.methods]
        for name in set(self.only).difference(known):
            raise ValueError(f"only names {name!r}, which is no design, model or method.{suggestion(name, known)}")
        for name, model in self.chosen(self.models).items():
            if model.active > min(model.p or self.p):
                raise ValueError(f"The model {name} has {model.active} true columns, so p must be at least that")
        return self


def _amended(default: Any, entry: dict[str, Any]) -> dict[str, Any]:
    values = default.model_dump()
    for key, value in entry.items():
        values[key] = values[key] | value if isinstance(value, dict) and isinstance(values.get(key), dict) else value
    return values


RANK_OLS = "rankdex.core.rank_ols:rank_ols"
RANK_L1 = "rankdex.core.rank_l1:rank_l1"
SPARSE_INDEX = "rankdex.core.index.fit:sparse_index"


def _models(module: str, names: str, **settings: Any) -> dict[str, Model]:
    return {name: Model(function=f"rankdex.simulate.{module}:{name}", **settings) for name in names.split()}


def _nonlinear(index: str, noise: str, active: int, n: int, p: int) -> Model:
    function = f"rankdex.simulate.stress:{noise}"
    return Model(function=function, index=f"rankdex.simulate.indexes:{index}", active=active, n=n, p=(p,))


class Paper(Simulation):
    replications: int = Field(default=1000, ge=1, le=10_000_000)
    claim_replications: int = Field(default=100, ge=0)  # at most this many for the plots of the other claims
    n: Rows = 100
    p: Widths = (60,)
    designs: dict[Name, str] = {name: f"rankdex.simulate.designs:{name}" for name in ("orthonormal", "gaussian")}
    models: dict[Name, Model] = {
        **_models("paper", "tobit tobit_exp", p=(20, 40, 60)),
        **_models("paper", "sin_add sin_inner exp_add exp_inner"),
    }
    methods: dict[Name, Method] = {
        "rank_ols": Method(function=RANK_OLS, options={"ties": "max"}),
        "rank_l1": Method(function=RANK_L1, options={"c": 1.6, "ties": "max"}, cutoff=0.1),
        **{
            name: Method(function=f"rankdex.core.rivals.{name}:{name}")
            for name in ("sir", "mave", "sparse_mave", "separated_cv", "naik_tsai")
        },
        "sparse_index": Method(function=SPARSE_INDEX),
    }


class Stress(Simulation):
    replications: int = Field(default=200, ge=1, le=10_000_000)
    n: Rows = 200
    p: Widths = (100,)
    designs: dict[Name, str] = {"autoregressive": "rankdex.simulate.designs:autoregressive"}
    models: dict[Name, Model] = {
        **_models("stress", "linear skewed cauchy outliers censored ordinal binary"),
        **_models("stress", "wide", p=(2000,)),
        **_models("stress", "square sine", n=400, p=(50,)),
        **_models("stress", "spread", n=1000, p=(50,)),
        "curved": _nonlinear("curved", "mild", active=4, n=400, p=50),
        "paired": _nonlinear("paired", "mild", active=3, n=500, p=30),
        "friedman": _nonlinear("friedman", "slight", active=5, n=400, p=50),
        **_models("stress", "null", active=0),
    }
    methods: dict[Name, Method] = {"rank_l1": Method(function=RANK_L1), "sparse_index": Method(function=SPARSE_INDEX)}
