"""The ``swaptest`` command."""

import argparse
from collections.abc import Sequence

from . import __version__


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="swaptest", description="SWAP-test networks and Grover-search perceptrons."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="train on real data, and run the result as circuits")
    parser.parse_args(argv)

    from . import demo

    demo.run()
