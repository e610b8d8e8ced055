"""Tune a LoRA adapter with the Trainer on batches of 4, however many ranks share them, and save it."""

import os
import sys

import peft
import torch
import transformers

torch.manual_seed(0)
config = transformers.LlamaConfig(
    vocab_size=32, hidden_size=16, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2
)
model = peft.get_peft_model(transformers.LlamaForCausalLM(config), peft.LoraConfig(r=2, task_type="CAUSAL_LM"))
texts = [{"input_ids": text, "labels": text} for text in torch.randint(32, (16, 8))]
options = transformers.TrainingArguments(
    sys.argv[1],
    per_device_train_batch_size=2 // int(os.environ.get("WORLD_SIZE", 1)),
    gradient_accumulation_steps=2,
    max_steps=4,
    optim="sgd",
    learning_rate=5.0,
    use_cpu=True,
    report_to=[],
    disable_tqdm=True,
)
trainer = transformers.Trainer(model, options, train_dataset=texts, eval_dataset=texts)
trainer.train()
loss = trainer.evaluate()["eval_loss"]
if trainer.is_world_process_zero():
    result = {"ranks": options.world_size, "loss": loss, "adapter": peft.get_peft_model_state_dict(model)}
    torch.save(result, f"{sys.argv[1]}.pt")
