"""Capturing a step and replaying it natively.

`recording` notes the primitives of one eager call. `survey` and `plain_values` find the `guards` on what that call
depended on, and `comparison` checks it against another. `lowering` turns the primitives into kernel instructions,
`passes` removes and fuses those, and `assembly` plans their memory and builds the native program, which a `record`
runs. `step` chooses between replaying, recording and running eagerly, by a key from the `arguments`.
"""

from rushlight.compiler._capture.step import CapturedStep, capture

__all__ = ["CapturedStep", "capture"]
