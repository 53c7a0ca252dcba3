"""What a study's YAML file may say, and reading one."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, NonNegativeInt, PositiveInt

from evenface.recipes.loading import check_settings, merge, read_yaml
from evenface.recipes.settings import Options
from evenface.support.errors import UsageError, unknown
from evenface.support.files import PathLike

BUILTIN = Path(__file__).parent / "builtin"
GENUINE_ONLY, OTHERS = "genuine-only", "others"
"""In a table's `test`: a column for each further dataset given, without fakes or with them."""

PictureKind = Literal["roc", "reconstructions", "grad-cam", "t-sne", "landscape"]
OneOrMore = BeforeValidator(lambda given: given if isinstance(given, list) else [given])
Names = Annotated[list[str], OneOrMore]
Seeds = Annotated[
    list[NonNegativeInt],
    BeforeValidator(lambda given: list(range(min(given, 1001))) if type(given) is int else given),
    Field(min_length=1, max_length=1000),
    AfterValidator(lambda seeds: list(dict.fromkeys(seeds))),  # a seed given twice would shrink the spread
]


class Part(Options):
    model_config = ConfigDict(coerce_numbers_to_str=True)  # a row may be called 0.001


class Subset(Part):
    """Some of a manifest's rows."""

    dataset: str
    compression: Names = Field(default_factory=list)
    """The first of these levels that the data has. An empty one stands for rows that state none."""
    methods: Names = Field(default_factory=list)
    """Only these methods' fakes, beside all the genuine faces."""


class Row(Part):
    recipe: str
    settings: dict[str, Any] = Field(default_factory=dict)
    settings_on: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Further settings by the name of the training set."""
    first_phase: dict[str, Any] | None = None
    """The run starts from the model that these changes to its recipe give."""


class Published(Part):
    source: str
    differs: Names = Field(default_factory=list)
    """Why the figures can't be compared with this toolkit's, even at full size."""
    comparable: Names = Field(default_factory=list)
    """Measures to which `differs` doesn't apply."""
    measures: Names = Field(default_factory=list)
    """Those that the paper gives, if not all of the table's."""
    values: dict[str, list[float | None]]
    """For each line, its figures as printed, column by column."""

    def places(self, groups: list[str], measures: list[str]) -> list[tuple[str, str]]:
        """The test set and the measure of each of a line's figures."""
        places = [(group, measure) for group in groups for measure in self.measures or measures]
        if wrong := [label for label, values in self.values.items() if len(values) != len(places)]:
            raise UsageError(f"{wrong[0]} needs {len(places)} published figures, with null where there is none.")
        return places


class Table(Part):
    title: str
    kind: Literal["detection", "triplets", "sizes"] = "detection"
    rows: Names = Field(default_factory=list)
    """By default, all of the study's."""
    train: Names = Field(default_factory=list)
    """Several give each row a line for each. Without one, every column has its own training."""
    test: Names = Field(default_factory=list)
    train_for: dict[str, str] = Field(default_factory=dict)
    """A column's own training set, where that isn't the set it tests on."""
    alterations: Names = Field(default_factory=list)
    measures: Names = ["auc"]  # noqa: RUF012
    average: bool = False
    """Add the mean over the named columns, leaving out the one that a line in `train` was trained on."""
    plot: Literal["bars", "sweep"] = "bars"
    pictures: Annotated[list[PictureKind], OneOrMore] = Field(default_factory=list)
    note: str = ""
    published: Published | None = None

    @property
    def named_columns(self) -> list[str]:
        return [name for name in dict.fromkeys(self.test) if name not in (GENUINE_ONLY, OTHERS)]

    @property
    def average_columns(self) -> list[str]:
        return ["Cross average" if self.train else "Average"] * self.average


class Scale(Part):
    """How much a study does. Each can be changed on the command line, as a recipe's settings can."""

    seeds: Seeds = [0, 1, 2]  # noqa: RUF012
    fairness_faces: Annotated[int, Field(ge=2, le=2000)] = 2000
    robustness_faces: Annotated[int, Field(ge=2, le=2000)] = 500
    picture_faces: Annotated[int, Field(ge=4, le=2000)] = 256
    landscape_points: Annotated[int, Field(ge=3, le=101)] = 15
    triplets: PositiveInt = 1000


class Study(Scale):
    description: str = ""
    spellings: dict[str, Names] = Field(default_factory=dict)
    """Other names that a dataset or a method has in manifests."""
    sets: dict[str, Subset] = Field(default_factory=dict)
    settings: dict[str, Any] = Field(default_factory=dict)
    """For every row."""
    rows: dict[str, Row] = Field(default_factory=dict)
    tables: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Table] = Field(min_length=1)


def study_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("[!_]*.yaml"))


def load_study(study: PathLike, changes: dict[str, Any] | None = None) -> Study:
    """A built-in study or a YAML file. Every study knows the public datasets' names and sets."""
    settings = merge(read_yaml(BUILTIN / "_datasets.yaml"), _read(str(study), Path(), ())) | (changes or {})
    loaded = check_settings(Study, settings)
    for name, table in loaded.tables.items():
        if table.kind != "sizes" and not (table.test and table.measures):
            raise UsageError(f"The table {name} needs `test`, the sets to test on, and at least one measure.")
        if table.kind == "detection" and table.published:
            table.published.places(table.named_columns + table.average_columns, table.measures)
        if absent := [row for row in table.rows if row not in loaded.rows]:
            raise unknown("row", absent[0], loaded.rows)
        if table.kind != "triplets" and not loaded.rows:
            raise UsageError(f"The study {study} has no rows. Add one, such as `rows: {{plain: ori}}`.")
    return loaded


def _read(name: str, folder: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    builtin = BUILTIN / f"{name.lower()}.yaml"
    path = builtin if Path(name).name == name and builtin.is_file() else folder / name
    if not path.is_file():
        raise UsageError(f"There is no study file {path}.") if path.suffix else unknown("study", name, study_names())
    if path.resolve() in children:
        raise UsageError(f"The study {path} extends itself.")
    settings = read_yaml(path)
    if isinstance(rows := settings.get("rows"), dict):
        settings["rows"] = {label: _with_recipe_path(row, path.parent) for label, row in rows.items()}
    if base := settings.pop("extends", None):
        return merge(_read(str(base), path.parent, (*children, path.resolve())), settings)
    return settings


def _with_recipe_path(row: Any, folder: Path) -> Any:
    """A row may be just a recipe's name, and a recipe file lies beside the study that names it."""
    row = {"recipe": row} if isinstance(row, str) else row
    if isinstance(row, dict) and Path(recipe := str(row.get("recipe", ""))).suffix:
        return row | {"recipe": str(folder / recipe)}
    return row
