"""Perceptron learning by quantum search, after Sun, Roget, Di Molfetta and Kadri."""

from . import bounds
from .base import Learner
from .bounds import sampling_probability
from .counting import CountResult, count
from .cutting_plane import CentroidRule, CuttingPlanePerceptron
from .ellipsoid import EllipsoidPerceptron, EllipsoidRule
from .finders import SearchResult, search
from .grid import ball_grid, line_chain
from .loop import History
from .online import AdditiveRule, OnlinePerceptron
from .oracle import Queries
from .quantum_walk import QuantumWalkPerceptron, WalkRule
from .reduced_walk import Spectrum
from .version_space import VersionSpacePerceptron

__all__ = [
    "AdditiveRule",
    "CentroidRule",
    "CountResult",
    "CuttingPlanePerceptron",
    "EllipsoidPerceptron",
    "EllipsoidRule",
    "History",
    "Learner",
    "OnlinePerceptron",
    "QuantumWalkPerceptron",
    "Queries",
    "SearchResult",
    "Spectrum",
    "VersionSpacePerceptron",
    "WalkRule",
    "ball_grid",
    "bounds",
    "count",
    "line_chain",
    "sampling_probability",
    "search",
]
