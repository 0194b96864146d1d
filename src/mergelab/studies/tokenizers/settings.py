"""The `tokenizers` section of the config."""

from typing import Annotated

from pydantic import Field, RootModel

from mergelab.settings import Name, SplitSettings, distinct
from mergelab.studies.shared.recipes import Recipe, RecipePlan, UsesRecipes
from mergelab.studies.study import Context, SplitCorpus


class Recipes(RootModel[Annotated[dict[Name, Recipe], Field(min_length=1)]], UsesRecipes):
    """Tokenizers to make, each by its name. Each is written to `tokenizers/NAME/`, and any section can take it."""

    def _each(self) -> list[tuple[str, RecipePlan]]:
        return [pair for name, recipe in self.root.items() for pair in recipe.plans(name, "tokenizers").items()]

    def recipe_plans(self) -> dict[str, RecipePlan]:
        return dict(self._each())

    def inherit_split(self, split: SplitSettings | None) -> None:
        for recipe in self.root.values():
            recipe.inherit_split(split)

    def settle(self, context: Context) -> None:
        grids = {plan.grid for _, plan in self._each() if plan.grid}
        distinct([name.casefold() for name in (*(name for name, _ in self._each()), *grids)])
        for name, recipe in self.root.items():
            if recipe.extend:
                recipe.extend = context.tokenizer(recipe.extend, f"tokenizers.{name}.extend")
            if recipe.prune:
                recipe.prune = context.tokenizer(recipe.prune, f"tokenizers.{name}.prune")
        for name in self.recipe_plans():
            context.lineage(name)  # refuses a tokenizer that is made from itself

    def texts_read(self) -> list[SplitCorpus]:
        return [text for recipe in self.root.values() for text in recipe.texts_read()]

    def tokenizers_used(self) -> list[str]:
        return [recipe.base for recipe in self.root.values() if recipe.base]
