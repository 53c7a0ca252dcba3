"""From a recipe to its detector and add-ons, refusing what can't work."""

from evenface.addons.base import ADDONS, Addon
from evenface.addons.objective import Objective
from evenface.data.batch import Needs
from evenface.detectors.base import DETECTORS, Build, Detector
from evenface.recipes.loading import check_settings
from evenface.recipes.settings import FAIR_ADDONS, Options, Recipe
from evenface.support.errors import UsageError


def chosen_addons(recipe: Recipe) -> list[tuple[type[Addon], Options]]:
    """The recipe's add-ons with their checked settings, in the order in which they act."""
    detector = DETECTORS[recipe.detector]
    implied: dict[str, dict] = {name: {} for name in FAIR_ADDONS if recipe.fair and name not in detector.refuses}
    wanted = implied | recipe.addons
    classes = sorted((ADDONS[name] for name in wanted), key=lambda addon: (addon.order, addon.name))
    for method in [detector, *classes]:
        for name, reason in method.refuses.items():  # type: ignore[attr-defined]
            if name in wanted:
                raise UsageError(f"{method.name} can't be trained with {name}: {reason}.")  # type: ignore[attr-defined]
    reducers = [addon.name for addon in classes if addon.reduce is not Addon.reduce]
    if len(reducers) > 1:
        raise UsageError(f"{' and '.join(reducers)} each decide how images' losses are weighted. Keep one.")
    chosen = [(cls, check_settings(cls.Settings, wanted[cls.name], f"addons.{cls.name}")) for cls in classes]
    for cls, settings in chosen:
        for need, reason in cls.spoils.items():
            if getattr(_detector_needs(recipe), need):
                raise UsageError(f"{detector.name} can't be trained with {cls.name}: {reason}.")
        for name, reason in cls.requires(settings).items():
            if name not in wanted:
                raise UsageError(f"{cls.name} needs the add-on {name}: {reason}.")
    return chosen


def batch_needs(recipe: Recipe) -> dict[str, Needs]:
    """What each of the recipe's methods needs of a batch, by the method's name."""
    needs = {recipe.detector: _detector_needs(recipe)}
    return needs | {cls.name: cls.needs(settings) for cls, settings in chosen_addons(recipe)}


def _detector_needs(recipe: Recipe) -> Needs:
    detector = DETECTORS[recipe.detector]
    return detector.needs(check_settings(detector.Settings, recipe.network, "network"))


def build_detector(build: Build) -> Detector:
    cls = DETECTORS[build.recipe.detector]
    check_settings(cls.Settings, build.recipe.network, "network")
    return cls(build)


def build_objective(build: Build, detector: Detector | None = None) -> Objective:
    addons = [cls(settings, build) for cls, settings in chosen_addons(build.recipe)]
    return Objective(detector or build_detector(build), addons)
