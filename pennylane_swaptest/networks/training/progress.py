"""The progress bar of a fit."""

from tqdm.auto import tqdm

_DELAY = 3  # seconds before a bar appears unasked


def progress_bar(verbose: bool | str, total: int | None = None) -> tqdm:
    """A bar over training steps: always, never, or with ``"auto"`` once a fit proves long."""
    return tqdm(
        desc="Training",
        unit=" steps",
        total=total,
        delay=_DELAY if verbose == "auto" else 0,
        disable=not verbose,
        leave=verbose != "auto",
    )
