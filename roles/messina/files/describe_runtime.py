"""Print what the controller must know to choose this host's wheels.

Usage: describe_runtime.py VENV
"""

import importlib.util
import json
import platform
import sys
from pathlib import Path

record = Path(sys.argv[1], "installed")
description = {
    "python": platform.python_version(),
    "machine": platform.machine(),
    "glibc": platform.libc_ver()[1],
    "has_ensurepip": importlib.util.find_spec("ensurepip") is not None,
    "installed": record.read_text().split() if record.exists() else [],
}
print(json.dumps(description))
