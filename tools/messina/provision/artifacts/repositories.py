"""Where artefacts come from: a mirror if one is named, or else the usual client's default."""

import ast
import functools
import os
import sys
from pathlib import Path

import yaml

from messina.core.errors import MessinaError
from messina.provision.artifacts import conda
from messina.provision.artifacts.lockfile import Source

MIRROR_VARIABLES = {
    Source.MAVEN: "MESSINA_MAVEN_MIRROR",
    Source.CONDA_FORGE: "MESSINA_CONDA_FORGE_MIRROR",
}
_MAVEN_MODULE = "ansible_collections/community/general/plugins/modules/maven_artifact.py"


def base_url(source: Source) -> str:
    return (os.environ.get(MIRROR_VARIABLES[source]) or _default(source)).rstrip("/")


@functools.cache
def _default(source: Source) -> str:
    return _maven_default() if source is Source.MAVEN else conda.channel_url()


def _maven_default() -> str:
    """Read the default that community.general.maven_artifact documents."""
    configured = os.environ.get("ANSIBLE_COLLECTIONS_PATH", "").split(os.pathsep)
    roots = [*sys.path, *configured, "~/.ansible/collections", "/usr/share/ansible/collections"]
    for module in (Path(root, _MAVEN_MODULE).expanduser() for root in roots):
        if not module.is_file():
            continue
        for node in ast.parse(module.read_bytes()).body:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "DOCUMENTATION":
                options = yaml.safe_load(ast.literal_eval(node.value))["options"]
                return str(options["repository_url"]["default"])
    raise MessinaError(
        "Cannot find the collection community.general, which knows the Maven repository's address",
        f"Install that collection, or set {MIRROR_VARIABLES[Source.MAVEN]}.",
    )
