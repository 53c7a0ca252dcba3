"""Files from the Hugging Face hub. A cached file never touches the network."""

from pathlib import Path

from evenface.support.errors import EvenfaceError
from evenface.support.files import cache_folder


def cached_hub_file(repository: str, filename: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    if (by_hand := _manual_path(repository, filename)).is_file():
        return by_hand
    cached = try_to_load_from_cache(repository, filename)
    return Path(cached) if isinstance(cached, str) else None


def hub_file(repository: str, filename: str) -> Path:
    from huggingface_hub import hf_hub_download

    if cached := cached_hub_file(repository, filename):
        return cached
    try:
        return Path(hf_hub_download(repository, filename))
    except Exception as error:  # the hub client raises its HTTP library's errors as well as its own
        raise EvenfaceError(
            f"{filename} of {repository} is not cached and could not be downloaded ({type(error).__name__}). "
            "Run `evenface download` when you are online, or fetch "
            f"https://huggingface.co/{repository}/resolve/main/{filename} "
            f"and save it as {_manual_path(repository, filename)}"
        ) from None


def _manual_path(repository: str, filename: str) -> Path:
    return cache_folder() / "hub" / repository / filename
