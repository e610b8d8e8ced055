"""Tokens per second of transformers' `generate` on rushlight and PyTorch, beside llama.cpp on the same weights.

    python benchmarks/decode.py [--model NAME] [--threads N] [--context TOKENS]

It needs torch, transformers, gguf and llama-cpp-python. Let pip build that: conda-forge's build lacks AVX2.
Rows: the model as it loads (bfloat16) against llama.cpp's F16; `rushlight.quantize(model, bits=8)` against Q8_0;
`bits=4` against Q4_0. "Compiled" adds `model.forward = torch.compile(model.forward)`. "Loss" is how much worse
than in float32 the model predicts a paragraph, in nats a token. With `--context`, the tokens that are timed follow a
prompt of that length, whose own time is left out.
"""

import argparse
import ctypes
import json
import logging
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

NEW_TOKENS = 64
FORMATS = {16: "F16", 8: "Q8_0", 4: "Q4_0"}  # llama.cpp's names
PARAGRAPH = (
    "Before candles were cheap, country people lit their kitchens with rushes. They cut them in late summer, peeled "
    "away all but one strip of the green skin, dried the pith in the sun and drew it through melted fat. A rush of two "
    "feet burned for about half an hour, held at a slant in an iron clip, and somebody had to move it along every few "
    "minutes. The light was clear and steady, good enough for sewing or reading, and it cost almost nothing."
)
LAYER_NAMES = {
    "input_layernorm": "attn_norm", "post_attention_layernorm": "ffn_norm", "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k", "self_attn.v_proj": "attn_v", "self_attn.o_proj": "attn_output",
    "mlp.gate_proj": "ffn_gate", "mlp.up_proj": "ffn_up", "mlp.down_proj": "ffn_down",
}  # fmt: skip


def measure(name: str, threads: int, context: int, bits: int, compiled: bool) -> dict[str, float]:
    """Runs in a child process, where `torch` is one library or the other."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    torch.set_num_threads(threads)
    ids = AutoTokenizer.from_pretrained(name)(PARAGRAPH, return_tensors="pt").input_ids

    def loss(model: Any) -> float:
        with torch.no_grad():
            return float(model(ids, labels=ids).loss)

    exact = loss(AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32))
    model = AutoModelForCausalLM.from_pretrained(name)
    if bits < 16:
        model = torch.quantize(model, bits=bits)
    lost = loss(model) - exact
    if compiled:
        model.forward = torch.compile(model.forward)
    times = []
    for first in range(3):  # another prompt each time, of another length
        prompt, cache = ids[:, first : 2 * first + 4], None
        if context:
            prompt = torch.arange(context + first + 1)[None]
            with torch.no_grad():
                cache = model(prompt[:, :-1], logits_to_keep=1).past_key_values
        start = time.perf_counter()
        model.generate(
            prompt, past_key_values=cache, do_sample=False, min_new_tokens=NEW_TOKENS, max_new_tokens=NEW_TOKENS
        )
        times.append(time.perf_counter() - start)
    return {"speed": NEW_TOKENS / min(times), "loss": lost}


def write_gguf(name: str, path: Path) -> None:
    """Enough of a Llama-style model to time, with no tokenizer."""
    import gguf
    import torch
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_vocab_size(config.vocab_size)
    writer.add_tokenizer_model("none")
    names = {"model.embed_tokens": "token_embd", "model.norm": "output_norm", "lm_head": "output"}
    for i in range(config.num_hidden_layers):
        names |= {f"model.layers.{i}.{theirs}": f"blk.{i}.{ours}" for theirs, ours in LAYER_NAMES.items()}
    for key, weight in model.named_parameters():
        writer.add_tensor(names[key.removesuffix(".weight")] + ".weight", weight.detach().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def last_json(*command: str) -> dict[str, float]:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return dict(json.loads(done.stdout.strip().rpartition("\n")[2]))


def llama_speed(source: Path, kind: str, threads: int, prompt: int) -> float:
    import llama_cpp as llama

    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)
    file, options = bytes(source.with_name(f"{kind}.gguf")), llama.llama_model_quantize_default_params()
    options.ftype = getattr(llama, f"LLAMA_FTYPE_MOSTLY_{kind}")
    if llama.llama_model_quantize(bytes(source), file, ctypes.byref(options)):
        raise RuntimeError(f"llama.cpp cannot make {kind}")
    model, settings = (
        llama.llama_model_load_from_file(file, llama.llama_model_default_params()),
        llama.llama_context_default_params(),
    )
    settings.n_threads = settings.n_threads_batch = threads
    settings.n_ctx = max(settings.n_ctx, prompt + NEW_TOKENS)
    settings.n_batch = max(settings.n_batch, prompt)

    def decode(context: Any, *tokens: int) -> None:
        if llama.llama_decode(
            context, llama.llama_batch_get_one((llama.llama_token * len(tokens))(*tokens), len(tokens))
        ):
            raise RuntimeError("llama.cpp cannot decode")
        llama.llama_get_logits(context)

    times = []
    for _ in range(3):
        context = llama.llama_init_from_model(model, settings)
        if prompt:
            decode(context, *range(prompt))
        start = time.perf_counter()
        for token in range(NEW_TOKENS):
            decode(context, 100 + token)
        times.append(time.perf_counter() - start)
        llama.llama_free(context)
    llama.llama_model_free(model)
    return NEW_TOKENS / min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="one of Llama's architecture")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--context", type=int, default=0, metavar="TOKENS")
    parser.add_argument("--child", nargs=2, type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        print(json.dumps(measure(args.model, args.threads, args.context, args.child[0], bool(args.child[1]))))
        return

    child = [__file__, *sys.argv[1:], "--child"]
    print(
        f"PyTorch, eager, as loaded: {last_json(sys.executable, *child, '16', '0')['speed']:.1f} tokens/s", flush=True
    )
    print(f"{'bits':>4}{'llama.cpp':>11}{'eager':>8}{'compiled':>10}{'ratio':>7}{'loss':>8}")
    with tempfile.TemporaryDirectory() as folder:
        write_gguf(args.model, source := Path(folder, "source.gguf"))
        for bits, kind in FORMATS.items():
            peer = llama_speed(source, kind, args.threads, args.context)
            eager, compiled = (last_json(sys.executable, "-m", "rushlight", "run", *child, str(bits), c) for c in "01")
            speeds = f"{peer:11.1f}{eager['speed']:8.1f}{compiled['speed']:10.1f}"
            print(f"{bits:4}{speeds}{compiled['speed'] / peer:7.2f}{eager['loss']:+8.3f}", flush=True)


if __name__ == "__main__":
    main()
