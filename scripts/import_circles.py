"""A contract for `lint-imports`: no circles among modules.

The built-in `acyclic_siblings` misses a circle through a package's `__init__`, which is no sibling of its files.
"""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter
from typing import Any

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output
from importlinter.application.contract_utils import AlertLevel, remove_ignored_imports_and_report


class NoCircles(Contract):
    ignored_imports: Any = fields.SetField(subfield=fields.ImportExpressionField(), required=False)

    def check(self, graph: ImportGraph, verbose: bool, **kwargs: Any) -> ContractCheck:
        remove_ignored_imports_and_report(graph, self.ignored_imports, AlertLevel.ERROR)
        try:
            TopologicalSorter({each: graph.find_modules_that_directly_import(each) for each in graph.modules}).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"circle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error(" -> ".join(check.metadata["circle"]))
