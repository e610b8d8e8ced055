"""Writes the part of the C++ API that Python defines: its ops, their checks and their derivative rules.

The functions of `_ops` are translated from their source, statement by statement, into C++ over the dynamic `Value` of
native/api/host/builtins.h. What is known while translating is worked out then, so the branches for other devices,
layouts, transforms and complex numbers disappear. What has no translation becomes an error at run time, never a guess.

    terms.py        what an expression is, while it is being translated
    sources.py      from a function to its syntax
    facts.py        what holds in C++ that does not in Python
    expressions.py  statements.py  calls.py      the translation of one function
    program.py      all functions, constants and primitives
    operators.py    which operators there are, and their signatures
"""
