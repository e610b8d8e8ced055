"""Continue a prompt with a pretrained language model from the transformers library.

It needs `rushlight install torch transformers`, and the first run downloads the model from the Hugging Face Hub.
For a tiny run, pass `--tokens 3`.
"""

from __future__ import annotations

import argparse

from tqdm import tqdm

import rushlight as torch
from rushlight import Tensor
from rushlight.compat import install_as_torch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="By the light of a single candle,")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name on the Hub, or a folder")
    parser.add_argument("--tokens", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not options.prompt or options.tokens < 1:
        parser.error("the prompt must not be empty, and --tokens must be at least 1")

    install_as_torch()  # transformers looks for torch as it is imported.
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    prompt = tokenizer(options.prompt, return_tensors="pt")
    if (length := prompt.input_ids.shape[1]) + options.tokens > tokenizer.model_max_length:
        parser.error(f"the prompt's {length} tokens and --tokens exceed the model's {tokenizer.model_max_length}")
    model = AutoModelForCausalLM.from_pretrained(options.model)

    torch.manual_seed(options.seed)
    with tqdm(total=options.tokens, unit="token") as progress:

        def count(tokens: Tensor, scores: Tensor) -> Tensor:
            progress.update()
            return scores

        (tokens,) = model.generate(
            **prompt,
            max_new_tokens=options.tokens,
            do_sample=True,
            top_k=40,
            pad_token_id=tokenizer.eos_token_id,
            logits_processor=[count],
        )
    print(tokenizer.decode(tokens, skip_special_tokens=True))


if __name__ == "__main__":
    main()
