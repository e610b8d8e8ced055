import sys
from pathlib import Path

import jobs
import peft
import pytest
import torch
import transformers
from torch.testing import assert_close

SIZES = {"vocab_size": 32, "hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2}
HEADS = {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 8}


def tiny(kind):
    tokens = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": None}
    config = transformers.AutoConfig.for_model(kind, **SIZES, **HEADS, **tokens)
    return transformers.AutoModelForCausalLM.from_config(config)


@pytest.mark.parametrize("kind", ["llama", "gemma2", "mixtral", "mamba"])
def test_generating_from_a_cache_matches_one_pass_of_the_saved_model(kind, tmp_path):
    model = tiny(kind).eval()
    made = model.generate(
        torch.randint(2, 32, (2, 3)), max_new_tokens=4, output_logits=True, return_dict_in_generate=True
    )
    model.save_pretrained(tmp_path)
    loaded = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    assert_close(loaded(made.sequences).logits[:, 2:-1], torch.stack(made.logits, 1))


def test_the_trainer_tunes_an_adapter_that_can_be_merged(tmp_path):
    model = peft.get_peft_model(tiny("llama"), peft.LoraConfig(r=2, task_type="CAUSAL_LM"))
    text = torch.arange(2, 10)
    before = model(text[None], labels=text[None]).loss
    options = transformers.TrainingArguments(
        tmp_path, max_steps=6, learning_rate=0.05, gradient_checkpointing=True, report_to=[], disable_tqdm=True
    )
    transformers.Trainer(model, options, train_dataset=[{"input_ids": text, "labels": text}] * 8).train()
    after = model.eval()(text[None], labels=text[None])
    assert after.loss < before - 0.01
    assert_close(model.merge_and_unload()(text[None]).logits, after.logits)


@pytest.mark.skipif(not torch.distributed.is_available(), reason="needs the extra `distributed`")
def test_two_ranks_tune_the_adapter_that_one_does(tmp_path):
    program, launcher = Path(__file__).parent / "programs/tune_adapter.py", [*jobs.RUN, "--nproc"]
    if torch.__spec__.name == "torch":
        launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node"]
    jobs.succeed([sys.executable, program, "one"], tmp_path)
    jobs.succeed([*launcher, "2", program, "two"], tmp_path)
    one, two = (torch.load(tmp_path / name) for name in ("one.pt", "two.pt"))
    assert all(weight.abs().max() > 1e-3 for weight in one["adapter"].values())
    assert_close(two, {**one, "ranks": 2}, rtol=0, atol=1e-5)
