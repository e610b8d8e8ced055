"""Chat with a small language model in the terminal. Its answers appear as they are made.

It needs `rushlight install torch transformers`, and the first run downloads the model from the Hugging Face Hub.
End with Ctrl-D; Ctrl-C stops an answer. For a tiny run: `echo Hello | python chat.py --tokens 5`.
"""

from __future__ import annotations

import argparse
import sys
import time

import rushlight as torch
from rushlight.compat import install_as_torch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a name on the Hub, or a folder")
    parser.add_argument("--bits", type=int, choices=[16, 8, 4], default=8, help="16 keeps the weights as they load")
    parser.add_argument("--tokens", type=int, default=256, help="the most in one answer")
    options = parser.parse_args()
    if options.tokens < 1:
        parser.error("--tokens must be at least 1")

    install_as_torch()  # transformers looks for torch as it is imported.
    from transformers import AutoModelForCausalLM, AutoTokenizer, TextStreamer

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    if not tokenizer.chat_template:
        parser.error(f"{options.model} has no chat template. Choose a model that is tuned for instructions")
    model = AutoModelForCausalLM.from_pretrained(options.model)
    if options.bits < 16:
        torch.quantize(model, bits=options.bits)
    room = model.config.max_position_embeddings - options.tokens

    messages: list[dict[str, str]] = []
    while True:
        try:
            question = input("> ").strip()
        except (EOFError, KeyboardInterrupt):
            return print()
        if not question:
            continue
        asked = [*messages, {"role": "user", "content": question}]
        # The oldest questions and answers make room for the newest.
        for forgotten in range(0, len(asked), 2):
            prompt = tokenizer.apply_chat_template(asked[forgotten:], add_generation_prompt=True, return_tensors="pt")
            if (length := prompt["input_ids"].shape[1]) <= room:
                break
        else:
            print(
                f"That makes {length} tokens, but --tokens leaves the model room for {max(room, 0)}.", file=sys.stderr
            )
            continue
        streamer, start = TextStreamer(tokenizer, skip_prompt=True, skip_special_tokens=True), time.perf_counter()
        try:
            answer = model.generate(**prompt, max_new_tokens=options.tokens, streamer=streamer)[0, length:]
        except KeyboardInterrupt:
            print()
            continue
        print(f"[{len(answer)} tokens, {len(answer) / (time.perf_counter() - start):.0f} a second]", file=sys.stderr)
        text = tokenizer.decode(answer, skip_special_tokens=True)
        messages = [*asked[forgotten:], {"role": "assistant", "content": text}]


if __name__ == "__main__":
    main()
