import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenface.addons.assembly import batch_needs
from evenface.recipes.loading import load_recipe, recipe_names
from evenface.recipes.settings import Recipe
from evenface.support.errors import UsageError


@pytest.mark.parametrize("name", recipe_names())
def test_every_builtin_recipe_is_valid_and_described(name):
    recipe = load_recipe(name)
    assert recipe.description
    assert recipe.detector in batch_needs(recipe)


def test_overrides_reach_nested_settings_and_leave_their_neighbours():
    recipe = load_recipe("default", ["lr=1e-4", "augment.jpeg=0.2", "addons.sam.radius=0.1", "pretrained=false"])
    assert (recipe.lr, recipe.augment.jpeg, recipe.augment.rotation, recipe.pretrained) == (1e-4, 0.2, 8, False)
    assert recipe.addons["sam"] == {"radius": 0.1}
    assert "pseudo-fakes" in recipe.addons


def test_an_addon_is_switched_on_and_off():
    assert load_recipe("ori", ["addons.sam=true"]).addons == {"sam": {}}
    assert "sam" not in load_recipe("fair", ["addons.sam=false"]).addons
    with pytest.raises(UsageError, match="fair=true includes sam"):
        load_recipe("recce", ["fair=true", "addons.sam=false"])


def test_epochs_replace_a_base_recipes_steps():
    assert load_recipe("default", ["epochs=2"]).steps is None
    assert load_recipe("default", ["steps=7", "epochs=2"]).steps == 7


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("batchsize=4", "Did you mean 'batch_size'"),
        ("augment.jpg=1", "Did you mean 'augment.jpeg'"),
        ("addons.sma=true", "Did you mean 'sam'"),
        ("addons.sam.radus=1", "Did you mean 'addons.sam.radius'"),
        ("network.dropuot=0.1", "Did you mean 'network.dropout'"),
        ("detector=plane", "Did you mean 'plain'"),
        ("steps=0", "steps can't be 0"),
        ("steps=yes", "steps can't be True"),
        ("lr=nan", "lr can't be"),
        ("optimizer=lion", "'sgd', 'adam' or 'adamw'"),
        ("window.x=1", "inside the 384 px crop"),
        ("steps", "key=value"),
    ],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(UsageError, match=message):
        batch_needs(load_recipe("ori", [override]))


def test_a_mistyped_recipe_suggests_the_right_one():
    with pytest.raises(UsageError, match="Did you mean 'default'"):
        load_recipe("defualt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_extends_another(tmp_path, encoding):
    (tmp_path / "base.yaml").write_text("extends: ori\nsteps: 3\n")
    (tmp_path / "mine.yaml").write_bytes("extends: base.yaml\r\n\r\nlr: 2e-3\r\noptimizer: AdamW\r\n".encode(encoding))
    recipe = load_recipe(tmp_path / "mine.yaml")
    assert (recipe.steps, recipe.lr, recipe.optimizer, recipe.weight_decay) == (3, 0.002, "adamw", 0.005)


@pytest.mark.parametrize(
    ("text", "message"),
    [("lr: 1\nlr: 2", "'lr' is set twice"), ("- lr", "should hold settings"), ("extends: r.yaml", "extends itself")],
)
def test_an_ambiguous_file_is_refused(tmp_path, text, message):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(UsageError, match=message):
        load_recipe(tmp_path / "r.yaml")


@given(st.sampled_from(sorted(Recipe.model_fields)), st.text(max_size=12))
def test_any_typed_value_gives_a_recipe_or_a_usage_error(name, value):
    try:
        recipe = load_recipe("ori", [f"{name}={value}"])
    except UsageError as error:
        assert name in str(error)
    else:
        assert Recipe.model_validate(recipe.model_dump(mode="json")) == recipe
