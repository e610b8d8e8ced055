"""Capturing a step and replaying it natively.

`recording` notes the primitives of one eager call, and `guards` what that call depended on. `lowering` turns the
primitives into kernel instructions, `passes` removes and fuses those, `assembly` plans their memory and builds the
native program, and `step` chooses between replaying, recording and running eagerly.
"""

from rushlight._capture.step import CapturedStep, capture

__all__ = ["CapturedStep", "capture"]
