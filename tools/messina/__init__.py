"""Messina's logic.

Everything in this package is private to Messina and may change in any release. The stable
interfaces are the command line, the configuration file, the Ansible collection and the stored
formats; `docs/architecture.md` lists them.
"""

__all__ = ["__version__"]
__version__ = "0.2.0"
