"""A study's training runs. Equal ones have the same folder, whichever table or study asks for them."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from evenface.addons.assembly import chosen_addons
from evenface.addons.base import ADDONS
from evenface.detectors.base import DETECTORS
from evenface.model.model import model_path
from evenface.recipes.loading import check_settings, load_recipe
from evenface.recipes.settings import Options, Recipe
from evenface.studies.selection import Selection
from evenface.support.files import file_sha256
from evenface.training.run_folder import FREE_TO_CHANGE, RunFolder


def applicable(recipe: Recipe, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The overrides that concern this recipe. Setting SAM's radius must not give SAM to the baseline."""
    addons = {addon.name for addon, _ in chosen_addons(recipe)}
    network = DETECTORS[recipe.detector].Settings.model_fields

    def concerns(section: str, name: str = "", *inner: str) -> bool:
        return name in addons if section == "addons" and inner else name in network or section != "network"

    return {key: value for key, value in overrides.items() if concerns(*key.split("."))}


def canonical(recipe: Recipe) -> Recipe:
    """The recipe without the settings that only repeat a default, so that equal recipes read the same."""

    def changed(settings: Options) -> dict[str, Any]:
        return settings.model_dump(mode="json", exclude_defaults=True, by_alias=True)

    network = changed(check_settings(DETECTORS[recipe.detector].Settings, recipe.network, "network"))
    addons = {addon.name: changed(settings) for addon, settings in chosen_addons(recipe)}
    return load_recipe(recipe.model_copy(update={"network": network, "addons": addons, "fair": False}))


@dataclass(frozen=True, eq=False)
class Run:
    recipe: Recipe
    data: Selection
    plugins: Mapping[str, str]
    folder: Path

    @classmethod
    def of(cls, recipe: Recipe, data: Selection, plugins: Mapping[str, str], out: Path) -> "Run":
        methods: list[type] = [DETECTORS[recipe.detector], *(ADDONS[name] for name in recipe.addons)]
        if all(method.__module__.startswith("evenface.") for method in methods):
            plugins = {}  # so that a user's own row doesn't make the others run again
        identity = recipe.model_dump(mode="json", exclude_defaults=True, exclude=FREE_TO_CHANGE)
        init = recipe.init and file_sha256(model_path(recipe.init))
        digest = hashlib.sha256(json.dumps([identity, data.digest, dict(plugins), init], sort_keys=True).encode())
        return cls(recipe, data, plugins, out / "runs" / f"seed{recipe.seed}-{digest.hexdigest()[:12]}")

    @property
    def model(self) -> Path:
        return RunFolder(self.folder).model

    @property
    def failure(self) -> Path:
        """A file, so that every shard's tables can tell of it."""
        return self.folder / "failure.txt"

    @property
    def state(self) -> str:
        files = {"failed": self.failure, "trained": self.model, "started": RunFolder(self.folder).checkpoint}
        return next((state for state, file in files.items() if file.exists()), "new")

    @cached_property
    def steps(self) -> int:
        """Roughly, where the recipe counts epochs."""
        faces = int((self.data.rows["split"] != "val").sum())
        return self.recipe.steps or max(1, round(self.recipe.epochs * faces / self.recipe.batch_size))

    @property
    def passes(self) -> int:
        """Images through the network and back."""
        return self.steps * self.recipe.batch_size * (2 if "sam" in self.recipe.addons else 1)
