"""Graphs of primitives, and what makes a program of one.

ir.py        Buffer, Value, Node and Graph
traces.py    the graph of a trace that native/graph has recorded
passes/      graph to graph: writes, repeats, patterns, products, dead work, chains
planning.py  where each buffer lies, and when it is made and let go
lowering.py  a native program, and its description
"""
