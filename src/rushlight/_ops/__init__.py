"""The operators, one family to a file. Importing a family registers its public names and its `Tensor` methods."""

# ruff: noqa: F401
import rushlight._ops.arithmetic
import rushlight._ops.comparison
import rushlight._ops.conversion
import rushlight._ops.convolution
import rushlight._ops.creation
import rushlight._ops.exponential
import rushlight._ops.extrema
import rushlight._ops.folding
import rushlight._ops.fractional_pooling
import rushlight._ops.from_data
import rushlight._ops.indexing
import rushlight._ops.joining
import rushlight._ops.legacy
import rushlight._ops.nonzero
import rushlight._ops.pooling
import rushlight._ops.printing
import rushlight._ops.products
import rushlight._ops.ranges
import rushlight._ops.reshaping
import rushlight._ops.restriding
import rushlight._ops.slicing
import rushlight._ops.squashing
import rushlight._ops.sums
import rushlight._ops.unpooling
import rushlight._ops.values
import rushlight._ops.writing
import rushlight._tape.attributes
import rushlight._tape.backward
