"""Libraries in one environment and one process, since each imports the others that it finds.

Each job's numbers are compared with those that it gave on PyTorch. To record them, run this file there with RECORD=1.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

os.environ.update(KERAS_BACKEND="torch", YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0")
RECORDED = Path(__file__).with_name("together.json")
JOBS = {}


def job(function):
    JOBS[function.__name__] = function
    return function


def descend(optimizer, loss_of, steps=3):
    losses = []
    for _ in range(steps):
        optimizer.zero_grad()
        (loss := loss_of()).backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def small_bert(head):
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "cat", "dog", "sat", "ran"]
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    getattr(transformers, head)(transformers.BertConfig(vocab_size=10, **sizes)).save_pretrained("bert")
    transformers.BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained("bert")
    return "bert"


@job
def transformers_with_flex_attention():
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 32, "intermediate_size": 16, "num_attention_heads": 2, "num_key_value_heads": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=20, num_hidden_layers=1, **sizes)).eval()
    tokens = torch.randint(3, 20, (2, 6))
    # PyTorch's own needs a C++ compiler and minutes, and gives what its default does.
    if torch.__spec__.name == "rushlight":
        model.set_attn_implementation("flex_attention")
    with torch.no_grad():
        return model(tokens).logits[1, -1].tolist()


@job
def sparse_encoder():
    from sentence_transformers import SparseEncoder

    model = SparseEncoder(small_bert("BertForMaskedLM"), device="cpu")
    vectors = model.encode(["a cat sat", "a dog ran"])
    return [
        vectors.is_sparse,
        *model.similarity(vectors, vectors).flatten().tolist(),
        model.sparsity(vectors)["active_dims"],
    ]


@job
def spacy():
    import spacy
    from thinc.api import Adam, PyTorchWrapper, with_array

    words = [
        np.float32([[len(token), token.is_title] for token in doc])
        for doc in spacy.blank("en").pipe(["A cat", "Dogs ran off"])
    ]
    model, optimizer, outputs = with_array(PyTorchWrapper(nn.Linear(2, 2))), Adam(0.1), []
    for _ in range(3):
        found, backward = model(words, is_train=True)
        backward(found)
        model.finish_update(optimizer)
        outputs += found[1][0].tolist()
    return outputs


@job
def keras():
    import keras

    keras.utils.set_random_seed(0)
    layers = keras.layers
    stack = [
        layers.Conv1D(4, 3),
        layers.BatchNormalization(),
        layers.LSTM(5),
        layers.Dropout(0.2),
        layers.Dense(3, "softmax"),
    ]
    model = keras.Sequential([keras.Input((8, 2)), *stack])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    x, y = np.random.rand(32, 8, 2).astype("float32"), np.random.randint(3, size=32)
    losses = model.fit(x, y, batch_size=16, epochs=2, verbose=0, shuffle=False).history["loss"]
    model.save("model.keras")
    return [*losses, *keras.saving.load_model("model.keras").predict(x, verbose=0)[0].tolist()]


@job
def whisper():
    import whisper

    model = whisper.Whisper(whisper.ModelDimensions(80, 1500, 16, 2, 1, 51865, 32, 16, 2, 2)).eval()
    nn.init.normal_(model.decoder.positional_embedding)
    sound = torch.sin(torch.arange(16000) * 0.1) + 0.1 * torch.randn(16000)
    mel = whisper.log_mel_spectrogram(whisper.pad_or_trim(sound))
    found = whisper.decode(model, mel, whisper.DecodingOptions(fp16=False, sample_len=5, beam_size=2))
    return [*found.tokens, found.avg_logprob, *model.alignment_heads.indices().flatten().tolist()]


@job
def ultralytics():
    from PIL import Image
    from ultralytics import YOLO

    random = np.random.RandomState(0)
    for folder in ("images", "labels"):
        Path(folder).mkdir()
    for number in range(4):
        Image.fromarray(random.randint(0, 255, (64, 64, 3), np.uint8)).save(f"images/{number}.png")
        Path(f"labels/{number}.txt").write_text("0 0.5 0.5 0.6 0.6")
    Path("data.yaml").write_text(f"path: {Path.cwd()}\ntrain: images\nval: images\nnames: [thing]")
    model = YOLO("yolo11n.yaml")
    model.train(
        data="data.yaml", epochs=1, imgsz=64, batch=4, workers=0, plots=False, amp=False, project=str(Path.cwd())
    )
    losses = np.genfromtxt(model.trainer.csv, delimiter=",")[1, 2:5]
    boxes = model.predict("images/0.png", conf=1e-6, max_det=3)[0].boxes
    return [*losses, len(boxes), boxes.conf[0].item()]


@job
def ultralytics_export():
    import onnxruntime
    from ultralytics import YOLO

    model, picture = YOLO("yolo11n.yaml"), torch.rand(1, 3, 64, 64)
    session = onnxruntime.InferenceSession(model.export(format="onnx", imgsz=64, simplify=False))
    scripted = torch.jit.load(model.export(format="torchscript", imgsz=64))
    return [*session.run(None, {"images": picture.numpy()})[0][0, :6, 9], *scripted(picture)[0, :6, 9].tolist()]


@job
def speechbrain():
    from speechbrain.lobes.features import Fbank
    from speechbrain.lobes.models.ECAPA_TDNN import ECAPA_TDNN
    from speechbrain.nnet.losses import ctc_loss
    from speechbrain.nnet.RNN import LiGRU

    features, lengths = Fbank(n_mels=8)(torch.randn(2, 4000)), torch.tensor([1, 0.8])
    voice = ECAPA_TDNN(8, lin_neurons=4, channels=[16, 16, 16, 16, 48], attention_channels=4).eval()(features, lengths)
    model, words = LiGRU(5, features.shape), torch.tensor([[1, 2, 3], [4, 2, 2]])
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    losses = descend(optimizer, lambda: ctc_loss(model(features)[0].log_softmax(-1), words, lengths, torch.ones(2), 0))
    return [*voice[0, 0].tolist(), *losses]


@job
def pytorch_optimizer():
    from pytorch_optimizer import load_optimizer

    def losses(name):
        model, x = nn.Linear(6, 4), torch.randn(8, 6)
        return descend(load_optimizer(name)(model.parameters(), lr=0.01), lambda: model(x).square().mean())[-1]

    names = "adabelief adafactor adamp adan ademamix came lamb lion madgrad novograd prodigy ranger shampoo sm3"
    return [losses(name) for name in names.split()]


@job
def tensordict():
    from tensordict import TensorDict

    models, x = [nn.Linear(3, 2) for _ in range(4)], torch.randn(3)
    weights = TensorDict.from_modules(*models).lock_()

    def run(weights):
        with weights.to_module(models[0]):
            return TensorDict(y=models[0](x))

    first, second = torch.vmap(run)(weights), torch.vmap(run)(weights)
    second["y"].square().sum().backward()
    stored = TensorDict.load_memmap(first.detach().memmap("stored").saved_path)
    return [*first.batch_size, *stored["y"].flatten().tolist(), weights["weight"].grad.norm().item()]


@job
def torchrl():
    from tensordict import TensorDict
    from torchrl.modules import MLP, NormalParamExtractor, ProbabilisticActor, SafeModule, TanhNormal, ValueOperator
    from torchrl.objectives import SACLoss

    policy = SafeModule(nn.Sequential(nn.Linear(3, 4), NormalParamExtractor()), ["observation"], ["loc", "scale"])
    actor = ProbabilisticActor(policy, ["loc", "scale"], distribution_class=TanhNormal)
    objective = SACLoss(actor, ValueOperator(MLP(5, 1, num_cells=[8]), ["observation", "action"]), target_entropy=-2.0)
    after = {"observation": torch.randn(6, 3), "reward": torch.randn(6, 1), "done": torch.zeros(6, 1, dtype=torch.bool)}
    steps = TensorDict(observation=torch.randn(6, 3), action=torch.rand(6, 2), next=after, batch_size=6)
    optimizer = torch.optim.Adam(objective.parameters(), 0.01)
    return descend(optimizer, lambda: sum(objective(steps).select("loss_actor", "loss_qvalue", "loss_alpha").values()))


@job
def torchopt():
    import torchopt

    model, x, scale = nn.Linear(3, 1), torch.randn(8, 3), torch.tensor(1.0, requires_grad=True)
    inner = torchopt.MetaAdam(model, lr=0.1, eps_root=1e-8)
    for _ in range(2):
        inner.step((model(x) - scale).square().mean())
    (loss := model(x).square().mean()).backward()
    return [loss.item(), scale.grad.item()]


def small_convnet():
    return nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(144, 5)).eval()


@job
def fvcore():
    from fvcore.nn import FlopCountAnalysis, parameter_count, sigmoid_focal_loss_jit

    count = FlopCountAnalysis(small_convnet(), torch.ones(1, 3, 8, 8))
    focal = sigmoid_focal_loss_jit(torch.randn(4), torch.ones(4), reduction="sum").item()
    return [count.total(), count.by_module()["4"], parameter_count(small_convnet())[""], focal]


@job
def ptflops():
    from ptflops import get_model_complexity_info as count

    quiet = {"as_strings": False, "print_per_layer_stat": False}
    return [each for way in ("pytorch", "aten") for each in count(small_convnet(), (3, 8, 8), backend=way, **quiet)]


@job
def easyocr():
    import easyocr
    from easyocr import craft, detection, recognition
    from easyocr.model.vgg_model import Model

    torch.save(craft.CRAFT().state_dict(), "craft.pth")
    torch.save({f"module.{key}": value for key, value in Model(1, 32, 16, 4).state_dict().items()}, "reader.pth")
    with torch.no_grad():
        heat = detection.get_detector("craft.pth", "cpu")(torch.rand(1, 3, 32, 32))[0]
        sizes = {"input_channel": 1, "output_channel": 32, "hidden_size": 16}
        reader, letters = recognition.get_recognizer("generation2", sizes, "abc", {}, {}, "reader.pth", "cpu")
    line = np.random.RandomState(0).randint(0, 255, (64, 96), np.uint8)
    found = easyocr.recognition.get_text("abc", 64, 96, reader, letters, [(0, line)], workers=0)
    return [*heat[0, 3, 3].tolist(), len(found[0][1]), found[0][2]]


@job
def torch_geometric():
    from torch_geometric import EdgeIndex
    from torch_geometric.datasets import KarateClub
    from torch_geometric.nn import GCN, GraphSAGE, to_hetero
    from torch_geometric.utils import to_torch_coo_tensor, to_torch_csr_tensor

    club, found = KarateClub()[0], []
    for edges in (
        to_torch_coo_tensor(club.edge_index),
        to_torch_csr_tensor(club.edge_index),
        EdgeIndex(club.edge_index),
    ):
        for model in (GCN(34, 8, 2, 4), GraphSAGE(34, 8, 2, 4)):
            optimizer = torch.optim.SGD(model.parameters(), 0.5)
            found += descend(optimizer, lambda: F.cross_entropy(model(club.x, edges), club.y))  # noqa: B023
    found.append(len(repr(EdgeIndex(club.edge_index[:, :3], sparse_size=(34, 34)))))
    knows = "member", "knows", "member"
    mixed = to_hetero(GraphSAGE(34, 8, 2, 4), (["member"], [knows]))
    return [*found, *mixed({"member": club.x}, {knows: club.edge_index})["member"][0].tolist()]


@job
def torchvision():
    from torchvision import io, ops

    x, boxes = torch.randn(1, 4, 9, 9, requires_grad=True), torch.tensor([[0, 1, 1, 7.5, 6], [0, 2, 0, 8, 7]])
    pooled = [pool(x, boxes, 2).sum() for pool in (ops.roi_align, ops.roi_pool, ops.ps_roi_align)]
    sum([*pooled, ops.DeformConv2d(4, 2, 3)(x, torch.randn(1, 18, 7, 7)).sum()]).backward()
    picture = io.decode_image(io.encode_png(torch.randint(256, (3, 4, 4), dtype=torch.uint8)))
    return [*torch.stack(pooled).tolist(), x.grad.norm().item(), *picture[:, 1, 2].tolist()]


@job
def torchaudio():
    from torchaudio import functional, transforms

    sound = functional.highpass_biquad(torch.randn(1, 4000) / 9, 8000, 500)
    scores = transforms.MFCC(8000, 5, melkwargs={"n_mels": 20})(sound).mT.log_softmax(-1)
    return [*sound[0, -3:].tolist(), *functional.forced_align(scores, torch.tensor([[1, 3, 3]]))[0][0].tolist()]


@job
def torchvision_under_autocast():
    from torchvision import ops

    x, boxes = torch.randn(1, 2, 9, 9).bfloat16(), torch.tensor([[0, 1, 1, 7.5, 6], [0, 2, 0, 8, 7]])
    with torch.autocast("cpu"):
        pooled, kept = ops.roi_align(x, boxes, 1), ops.nms(boxes[:, 1:].bfloat16(), boxes[:, 1], 0.5)
    return [pooled.dtype is torch.bfloat16, *pooled.flatten().tolist(), *kept.tolist()]


@job
def lightning_profiler():
    import lightning

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(2, 1)

        def training_step(self, batch, index):
            return self.layer(batch).square().mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.1)

    profiler = lightning.pytorch.profilers.PyTorchProfiler(dirpath=".", filename="fit", row_limit=-1)
    trainer = lightning.Trainer(max_epochs=1, profiler=profiler, logger=False, enable_progress_bar=False)
    trainer.fit(model := Model(), torch.utils.data.DataLoader(torch.randn(16, 2), 2))
    return [model.layer.bias.item(), "aten::addmm" in Path("fit-fit.txt").read_text()]


@job
def bitsandbytes():
    import bitsandbytes

    layer, x = bitsandbytes.nn.Linear4bit(64, 64, quant_type="nf4").to("cpu"), torch.randn(4, 64)
    first = nn.Linear(64, 64)
    return descend(bitsandbytes.optim.Adam8bit(first.parameters()), lambda: layer(first(x)).square().mean())


@job
def torchdata():
    from torchdata.stateful_dataloader import StatefulDataLoader

    first, later = (StatefulDataLoader(range(12), 3, shuffle=True, num_workers=2) for _ in range(2))
    seen = next(iter(first))
    later.load_state_dict(first.state_dict())
    return torch.cat([seen, *later]).tolist()


@pytest.mark.parametrize("name", JOBS)
def test_a_job_gives_what_it_does_on_pytorch(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("YOLO_CONFIG_DIR", str(tmp_path.parent))
    found, recorded = [*map(float, JOBS[name]())], json.loads(RECORDED.read_text())
    if os.environ.get("RECORD"):
        assert torch.__spec__.name == "torch", "record on PyTorch"
        recorded[name] = [float(f"{each:.7g}") for each in found]
        RECORDED.write_text("{\n" + ",\n".join(f'"{key}": {row}' for key, row in sorted(recorded.items())) + "\n}\n")
    assert found == pytest.approx(recorded[name], rel=2e-3, abs=1e-5)
