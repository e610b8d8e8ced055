"""The meta device: shapes and strides with no data."""
