"""The loader's inner parts, under the path by which programs import some of them from PyTorch."""

import atexit

from rushlight._base.lazy import lazy_attributes

HAS_NUMPY = True
MP_STATUS_CHECK_INTERVAL = 5.0
python_exit_status = False
atexit.register(globals().update, python_exit_status=True)
__getattr__ = lazy_attributes(__name__, {})
