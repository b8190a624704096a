from . import datasets as datasets
from . import devices as devices
from . import networks as networks
from . import ops as ops
from . import perceptrons as perceptrons
from . import plot as plot
from . import studies as studies
from .devices.split import split_modules as split_modules
from .model_file import load as load
from .model_file import save as save
from .networks.classifier import SwapTestClassifier as SwapTestClassifier
from .networks.gram import swap_test_kernel as swap_test_kernel
from .networks.layer import SwapTestLayer as SwapTestLayer
from .networks.regressor import SwapTestRegressor as SwapTestRegressor
from .ops.embedding import VectorEmbedding as VectorEmbedding
from .ops.grover_search import GroverSearch as GroverSearch
from .ops.perceptron import SwapTestPerceptron as SwapTestPerceptron
from .ops.product_layer import ModuleOutputs as ModuleOutputs
from .ops.product_layer import ProductLayer as ProductLayer
from .ops.product_module import ProductModule as ProductModule
from .ops.swap_test import GeneralizedSwapTest as GeneralizedSwapTest
from .perceptrons import CuttingPlanePerceptron as CuttingPlanePerceptron
from .perceptrons import EllipsoidPerceptron as EllipsoidPerceptron
from .perceptrons import OnlinePerceptron as OnlinePerceptron
from .perceptrons import QuantumWalkPerceptron as QuantumWalkPerceptron
from .perceptrons import VersionSpacePerceptron as VersionSpacePerceptron

__version__: str
