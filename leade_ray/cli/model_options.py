"""The options that name a language model."""

from typing import TYPE_CHECKING, Annotated

import typer

from leade_ray.errors import InputError

if TYPE_CHECKING:
    from leade_ray.formats.language_model import LanguageModel

Endpoint = Annotated[
    str | None,
    typer.Option(
        "--llm",
        metavar="URL",
        help="Send free text to this OpenAI-compatible endpoint to be read. Any key is in LEADE_LLM_API_KEY.",
    ),
]
ModelName = Annotated[str | None, typer.Option("--llm-model", metavar="NAME", help="The model to ask for there.")]


def model_of(endpoint: str | None, name: str | None) -> "LanguageModel | None":
    if endpoint is None and name is None:
        return None
    if endpoint is None or name is None:
        raise InputError("--llm and --llm-model go together, as in --llm http://127.0.0.1:8080/v1 --llm-model NAME")
    from leade_ray.formats.language_model import LanguageModel

    return LanguageModel(endpoint, name)
