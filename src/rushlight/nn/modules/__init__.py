"""The layers, one file for each family. A family is imported when one of its layers is first asked for."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rushlight._base.lazy import load

_FAMILIES = {
    "activation": """
        Threshold ReLU RReLU LeakyReLU PReLU Hardtanh ReLU6 Sigmoid Hardsigmoid LogSigmoid Tanh SiLU Mish Hardswish
        ELU CELU SELU GLU GELU Hardshrink Softshrink Tanhshrink Softplus Softsign Softmax Softmin LogSoftmax
        Softmax2d
    """,
    "adaptive": "AdaptiveLogSoftmaxWithLoss",
    "attention": "MultiheadAttention",
    "batchnorm": "BatchNorm1d BatchNorm2d BatchNorm3d LazyBatchNorm1d LazyBatchNorm2d LazyBatchNorm3d SyncBatchNorm",
    "channelshuffle": "ChannelShuffle",
    "container": "Sequential ModuleList ModuleDict ParameterList ParameterDict Container",
    "conv": """
        Conv1d Conv2d Conv3d ConvTranspose1d ConvTranspose2d ConvTranspose3d LazyConv1d LazyConv2d LazyConv3d
        LazyConvTranspose1d LazyConvTranspose2d LazyConvTranspose3d
    """,
    "distance": "PairwiseDistance CosineSimilarity",
    "dropout": "Dropout Dropout1d Dropout2d Dropout3d AlphaDropout FeatureAlphaDropout",
    "flatten": "Flatten Unflatten",
    "fold": "Unfold Fold",
    "instancenorm": """
        InstanceNorm1d InstanceNorm2d InstanceNorm3d LazyInstanceNorm1d LazyInstanceNorm2d LazyInstanceNorm3d
    """,
    "linear": "Identity Linear Bilinear LazyLinear",
    "linear_cross_entropy_options": "LinearCrossEntropyOptions",
    "loss": """
        L1Loss MSELoss SmoothL1Loss HuberLoss NLLLoss NLLLoss2d CrossEntropyLoss BCELoss BCEWithLogitsLoss
        PoissonNLLLoss GaussianNLLLoss KLDivLoss CTCLoss SoftMarginLoss MultiLabelSoftMarginLoss
        MultiLabelMarginLoss MultiMarginLoss HingeEmbeddingLoss CosineEmbeddingLoss MarginRankingLoss
        TripletMarginLoss TripletMarginWithDistanceLoss LinearCrossEntropyLoss
    """,
    "module": "Module",
    "normalization": "LayerNorm RMSNorm GroupNorm LocalResponseNorm CrossMapLRN2d",
    "padding": """
        ConstantPad1d ConstantPad2d ConstantPad3d ZeroPad1d ZeroPad2d ZeroPad3d ReflectionPad1d ReflectionPad2d
        ReflectionPad3d ReplicationPad1d ReplicationPad2d ReplicationPad3d CircularPad1d CircularPad2d CircularPad3d
    """,
    "pixelshuffle": "PixelShuffle PixelUnshuffle",
    "pooling": """
        MaxPool1d MaxPool2d MaxPool3d MaxUnpool1d MaxUnpool2d MaxUnpool3d AvgPool1d AvgPool2d AvgPool3d
        FractionalMaxPool2d FractionalMaxPool3d LPPool1d LPPool2d LPPool3d AdaptiveMaxPool1d AdaptiveMaxPool2d
        AdaptiveMaxPool3d AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveAvgPool3d
    """,
    "rnn": "RNNBase RNN LSTM GRU RNNCellBase RNNCell LSTMCell GRUCell",
    "sparse": "Embedding EmbeddingBag",
    "transformer": """
        TransformerEncoderLayer TransformerDecoderLayer TransformerEncoder TransformerDecoder Transformer
    """,
    "upsampling": "Upsample UpsamplingNearest2d UpsamplingBilinear2d",
}
_FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names.split()}

if TYPE_CHECKING:
    from rushlight.nn.modules.activation import *  # noqa: F403
    from rushlight.nn.modules.adaptive import *  # noqa: F403
    from rushlight.nn.modules.attention import *  # noqa: F403
    from rushlight.nn.modules.batchnorm import *  # noqa: F403
    from rushlight.nn.modules.channelshuffle import *  # noqa: F403
    from rushlight.nn.modules.container import *  # noqa: F403
    from rushlight.nn.modules.conv import *  # noqa: F403
    from rushlight.nn.modules.distance import *  # noqa: F403
    from rushlight.nn.modules.dropout import *  # noqa: F403
    from rushlight.nn.modules.flatten import *  # noqa: F403
    from rushlight.nn.modules.fold import *  # noqa: F403
    from rushlight.nn.modules.instancenorm import *  # noqa: F403
    from rushlight.nn.modules.linear import *  # noqa: F403
    from rushlight.nn.modules.linear_cross_entropy_options import *  # noqa: F403
    from rushlight.nn.modules.loss import *  # noqa: F403
    from rushlight.nn.modules.module import *  # noqa: F403
    from rushlight.nn.modules.normalization import *  # noqa: F403
    from rushlight.nn.modules.padding import *  # noqa: F403
    from rushlight.nn.modules.pixelshuffle import *  # noqa: F403
    from rushlight.nn.modules.pooling import *  # noqa: F403
    from rushlight.nn.modules.rnn import *  # noqa: F403
    from rushlight.nn.modules.sparse import *  # noqa: F403
    from rushlight.nn.modules.transformer import *  # noqa: F403
    from rushlight.nn.modules.upsampling import *  # noqa: F403
else:
    __all__ = sorted(_FAMILY_OF)

    def __getattr__(name: str) -> object:
        if name in _FAMILY_OF:
            return globals().setdefault(name, getattr(load(f"{__name__}.{_FAMILY_OF[name]}"), name))
        if name in _FAMILIES or name in ("lazy", "utils"):
            return load(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *_FAMILIES, *_FAMILY_OF})
