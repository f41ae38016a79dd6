"""Mien replaces each face with an invented person who wears the same expression. See docs/python.md."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"
__all__ = ["MienError", "anonymize", "anonymize_files", "audit", "rank", "study"]

# ONNX Runtime reads this when it is imported. Otherwise it stores a device id and reports to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from mien.core.base.errors import MienError
    from mien.core.workflows.anonymizing import anonymize, anonymize_files
    from mien.core.workflows.auditing import audit
    from mien.core.workflows.research import rank, study
else:
    _HOMES = {
        "MienError": "base.errors",
        "anonymize": "workflows.anonymizing",
        "anonymize_files": "workflows.anonymizing",
        "audit": "workflows.auditing",
        "rank": "workflows.research",
        "study": "workflows.research",
    }

    def __getattr__(name: str) -> Any:
        """Each is imported on first use, so that `import mien` and `mien --help` are quick."""
        if name not in _HOMES:
            raise AttributeError(f"module 'mien' has no attribute {name!r}")
        return getattr(import_module(f"mien.core.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
