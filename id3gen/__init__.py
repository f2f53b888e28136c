"""Learn decision rules from a table and compile them to verified code."""

from importlib import import_module

from id3gen.common.errors import Id3genError, InputError, VerificationError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from id3gen.model import Model, load
    from id3gen.sklearn.estimator import ID3Classifier as ID3Classifier
    from id3gen.sklearn.importer import from_sklearn as from_sklearn
    from id3gen.surrogate.mimic import from_model
    from id3gen.training import build, train

# The two names that need scikit-learn stay out, so that `import *` works without it.
__all__ = [
    "Id3genError",
    "InputError",
    "Model",
    "VerificationError",
    "build",
    "from_model",
    "load",
    "train",
]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "ID3Classifier": "sklearn.estimator",
    "Model": "model",
    "build": "training",
    "from_model": "surrogate.mimic",
    "from_sklearn": "sklearn.importer",
    "load": "model",
    "train": "training",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'id3gen' has no attribute {name!r}")
    return getattr(import_module(f"id3gen.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
