"""The ``swaptest`` command."""

import argparse
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from typing import NoReturn

from . import __version__

# Named here so that --help imports nothing heavy.
STUDY_NAMES = ("uci", "ijcnn1", "parity", "mnist", "spirals", "hardware", "perceptrons")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {' '.join(message.split())}\n")


def _selection(text: str) -> tuple[str, list[str]]:
    name, _, values = text.partition("=")
    if not values:
        raise argparse.ArgumentTypeError(f"expected SETTING=VALUE[,VALUE...]; got {text!r}")
    return name, values.split(",")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="swaptest", description="SWAP-test networks and Grover-search perceptrons."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="train on real data, and run the result as circuits")
    study = commands.add_parser(
        "study",
        help="reproduce a result of the papers",
        description="Reproduce a result of the papers, as CSV and PNG. Run again, it resumes.",
    )
    study.add_argument("name", choices=STUDY_NAMES, metavar="NAME", help=", ".join(STUDY_NAMES))
    study.add_argument("--full", action="store_true", help="the paper's grid, not a small one")
    study.add_argument(
        "--paper-recipe", action="store_true", help="also train as the paper does (far slower)"
    )
    study.add_argument(
        "--only",
        type=_selection,
        action="append",
        default=[],
        metavar="SETTING=VALUES",
        help="part of the grid, as in --only n_modules=3,10 --only n_factors=2",
    )
    study.add_argument("--data", metavar="DIR", help="the folder of the real data sets")
    study.add_argument("--out", metavar="DIR", default="results", help="by default, results")
    where = study.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=int, default=1, metavar="N", help="processes, or -1 for every core"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    options = vars(parser.parse_args(argv))
    command = options.pop("command")
    try:
        if command == "demo":
            from . import demo

            demo.run()
        else:
            from . import studies

            only: dict[str, list[str]] = {}
            for name, values in options.pop("only"):
                only.setdefault(name, []).extend(values)
            studies.run(**options, only=only)
    except (ValueError, OSError, ImportError, BrokenExecutor) as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        hint = " The same command goes on from here." if command == "study" else ""
        print(f"Interrupted.{hint}", file=sys.stderr)
        sys.exit(130)
