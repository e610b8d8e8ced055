"""The table of layers, which the parity tests and the GPU tests both read."""

import numpy as np

ROWS, SIGNAL, IMAGE, VOLUME = (5, 4), (3, 4, 6), (2, 4, 6, 6), (2, 4, 4, 4, 4)
BY_DIMS = {1: SIGNAL, 2: IMAGE, 3: VOLUME}
TOKENS = np.array([[1, 0, 3], [3, 3, 2]])
PLAIN = """ReLU ReLU6 RReLU LeakyReLU PReLU Hardtanh Sigmoid Hardsigmoid LogSigmoid Tanh SiLU Mish Hardswish ELU
    CELU SELU GLU GELU Hardshrink Softshrink Tanhshrink Softplus Softsign Softmax2d Dropout Dropout2d
    AlphaDropout FeatureAlphaDropout Identity Flatten"""
PAIRED = """L1Loss MSELoss SmoothL1Loss HuberLoss BCEWithLogitsLoss CrossEntropyLoss PoissonNLLLoss
    MultiLabelSoftMarginLoss CosineSimilarity PairwiseDistance"""

# The source of a layer, and the shapes of its inputs, or the inputs themselves.
LAYERS = {
    **{f"{name}()": [IMAGE] for name in PLAIN.split()},
    **{f"{name}()": [ROWS, ROWS] for name in PAIRED.split()},
    **{
        source.format(dims): [shape]
        for dims, shape in BY_DIMS.items()
        for source in (
            "Conv{}d(4, 6, 3, stride=2, padding=1, groups=2)",
            "Conv{}d(4, 2, 2, padding='same', padding_mode='reflect', bias=False)",
            "ConvTranspose{}d(4, 2, 3, 2, 1, output_padding=1)",
            "LazyConv{}d(3, 2, dilation=2)",
            "LazyConvTranspose{}d(3, 2)",
            "BatchNorm{}d(4, momentum=None)",
            "LazyBatchNorm{}d()",
            "InstanceNorm{}d(4, affine=True, track_running_stats=True)",
            "MaxPool{}d(3, 2, ceil_mode=True)",
            "AvgPool{}d(2)",
            "LPPool{}d(2, 2)",
            "AdaptiveMaxPool{}d(3)",
            "AdaptiveAvgPool{}d(2)",
            "ConstantPad{}d(1, 0.5)",
            "ZeroPad{}d(2)",
            "ReflectionPad{}d(1)",
            "ReplicationPad{}d(1)",
            "CircularPad{}d(2)",
        )
    },
    "Linear(4, 3)": [ROWS],
    "LazyLinear(3)": [ROWS],
    "Bilinear(4, 4, 2)": [ROWS, ROWS],
    "Threshold(0.1, 2)": [ROWS],
    "GELU('tanh')": [ROWS],
    "Softmax(0)": [ROWS],
    "Softmin(0)": [ROWS],
    "LogSoftmax(1)": [ROWS],
    "Unflatten(1, (2, 2))": [ROWS],
    "LayerNorm(6, bias=False)": [SIGNAL],
    "RMSNorm((4, 6))": [SIGNAL],
    "GroupNorm(2, 4)": [IMAGE],
    "LocalResponseNorm(2)": [IMAGE],
    "FractionalMaxPool2d(2, output_ratio=0.5)": [IMAGE],
    "PixelShuffle(2)": [IMAGE],
    "PixelUnshuffle(2)": [IMAGE],
    "ChannelShuffle(2)": [IMAGE],
    "Unfold(2, stride=2)": [IMAGE],
    "Fold((3, 4), 2)": [SIGNAL],
    "Upsample(scale_factor=2, mode='bicubic')": [IMAGE],
    "UpsamplingNearest2d((4, 7))": [IMAGE],
    "UpsamplingBilinear2d(scale_factor=(1.5, 2))": [IMAGE],
    "Embedding(4, 20, padding_idx=-1, max_norm=2.0)": [TOKENS],
    "EmbeddingBag(4, 3, mode='max')": [TOKENS],
    "RNN(6, 3, 2, 'relu', dropout=0.5)": [SIGNAL],
    "GRU(6, 3, 2, batch_first=True, dropout=0.3, bidirectional=True)": [SIGNAL],
    "LSTM(6, 3, 3, dropout=0.3, bidirectional=True)": [SIGNAL],
    "LSTM(4, 3, 2, bias=False, proj_size=2)": [ROWS],
    "RNNCell(4, 4, nonlinearity='relu')": [ROWS, ROWS],
    "GRUCell(4, 3, bias=False)": [(4,)],
    "LSTMCell(4, 3)": [ROWS],
    "MultiheadAttention(6, 2, dropout=0.3, add_bias_kv=True, batch_first=True)": [SIGNAL] * 3,
    "MultiheadAttention(6, 3, bias=False, kdim=2, vdim=5)": [SIGNAL, (2, 4, 2), (2, 4, 5)],
    "TransformerEncoderLayer(6, 2, 8, batch_first=True, norm_first=True)": [SIGNAL],
    "TransformerDecoderLayer(6, 2, 8, activation='gelu')": [SIGNAL, SIGNAL],
    "Transformer(6, 2, 2, 1, 8, batch_first=True)": [SIGNAL, SIGNAL],
    "AdaptiveLogSoftmaxWithLoss(4, 8, [2, 5], div_value=2.0)": [ROWS, np.array([0, 7, 3, 1, 4])],
    "Sequential(Linear(4, 3), Sequential(Tanh(), Linear(3, 2)))": [ROWS],
}


class Layers(dict):
    def __init__(self, lib):
        self.lib = lib

    def __missing__(self, name):
        return getattr(self.lib.nn, name)


def leaves(value):
    return [leaf for each in value for leaf in leaves(each)] if isinstance(value, tuple) else [value]
