"""The functions of the top-level namespace, which type checkers read from the stub beside this file."""

from rushlight._dispatch.namespaces import offer as _offer

_offer(globals(), "torch")
