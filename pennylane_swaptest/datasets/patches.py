"""Masks that give each module one patch of an image (Nagies et al., Appendix A)."""

import numpy as np

from ..ops.vectors import check_count


def image_patches(
    shape: tuple[int, ...], grid: int | tuple[int, int], modules_per_patch: int = 1
) -> np.ndarray:
    """A ``features`` mask of shape (patches × modules_per_patch, 1, pixels) for flattened images.

    Args:
        shape: (height, width) or (height, width, channels).
        grid: the patches down and across, or one number for both. They cover the image without
            overlap, in reading order, and their sides differ by one pixel at most.
        modules_per_patch: how many consecutive modules read each patch.
    """
    if np.shape(shape) not in [(2,), (3,)]:
        raise ValueError(
            f"shape must be (height, width) or (height, width, channels); got {shape}."
        )
    if np.shape(grid) not in [(), (2,)]:
        raise ValueError(f"grid must be one number or two; got {grid}.")
    height, width, channels = (check_count(side, "shape") for side in (*shape, 1)[:3])
    down, across = (check_count(side, "grid") for side in np.broadcast_to(grid, 2).tolist())
    if down > height or across > width:
        raise ValueError(f"grid must not be finer than the image, {shape}; got {grid}.")
    patch = np.add.outer(
        np.arange(height) * down // height * across, np.arange(width) * across // width
    )
    modules = np.arange(down * across).repeat(check_count(modules_per_patch, "modules_per_patch"))
    return modules[:, None, None] == patch.repeat(channels)
