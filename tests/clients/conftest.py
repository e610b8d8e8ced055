"""Small real uses of other libraries. They say `import torch`, and run under `rushlight run -m pytest`.

They hold on PyTorch too, so plain `pytest` with PyTorch installed checks the tests themselves.
"""

import os

import pytest
import torch

os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
