"""transformers' Trainer, set up to resume exactly and to stop on a loss that is not a number."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from tqdm import tqdm
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback, TrainingArguments

from ..model.transformers_private import make_attention_eager
from .optimizer import make_optimizer
from .presets import Schedule
from .run_folder import RunFolder


class ProgressBar(ProgressCallback):
    """One bar with the loss beside it, and a line for each validation."""

    def __init__(self, earlier_steps: int) -> None:
        super().__init__()
        self.earlier_steps = earlier_steps

    def on_prediction_step(self, *args: Any, **kwargs: Any) -> None:
        pass

    def on_log(self, args: Any, state: Any, control: Any, logs: Any = None, **kwargs: Any) -> None:
        if state.is_world_process_zero and self.training_bar is not None:
            if "loss" in logs:
                self.training_bar.set_postfix(loss=f"{logs['loss']:.4f}", refresh=False)
            if "eval_loss" in logs:
                tqdm.write(f"step {self.earlier_steps + state.global_step}: validation loss {logs['eval_loss']:.4f}")


class Safeguards(TrainerCallback):
    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        gradients = [weight.grad for weight in kwargs["model"].parameters() if weight.grad is not None]
        if not torch.nn.utils.get_total_norm(gradients).isfinite():
            self._diverged(state)

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if not math.isfinite(kwargs["metrics"]["eval_loss"]):  # before these weights replace a good checkpoint
            self._diverged(state)

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if torch.distributed.is_initialized():
            torch.distributed.barrier()  # each process writes its own random state
        if state.is_world_process_zero:
            self.folder.keep_checkpoint(state.global_step)

    def _diverged(self, state: Any) -> None:
        last = self.folder.last_checkpoint()
        kept = f" The last good checkpoint is kept in {last}." if last else ""
        raise ValueError(f"The loss became NaN at step {state.global_step + 1}. Try a lower learning rate.{kept}")


def trainer_arguments(folder: RunFolder, schedule: Schedule, one_at_a_time: bool = False) -> TrainingArguments:
    """Building these also joins the other processes, under torchrun or accelerate.

    `one_at_a_time` adds up a batch's gradients example by example, which gives the same step in less memory.
    """
    together = 1 if one_at_a_time else schedule.batch_size
    return TrainingArguments(
        output_dir=str(folder.work),
        max_steps=schedule.steps,
        per_device_train_batch_size=together,
        per_device_eval_batch_size=together,
        gradient_accumulation_steps=schedule.batch_size // together,
        lr_scheduler_type="warmup_stable_decay",
        warmup_steps=min(100, schedule.steps // 10),
        lr_scheduler_kwargs={"num_decay_steps": schedule.steps * 3 // 5, "decay_type": "linear"},
        bf16=schedule.bfloat16,
        seed=schedule.seed,
        use_cpu=not torch.accelerator.is_available(),
        # Example i depends only on the seed and i, so reading in order is what makes a resumed run exact.
        train_sampling_strategy="sequential",
        eval_strategy="steps",
        eval_steps=min(schedule.save_every, schedule.steps),
        save_steps=schedule.save_every,
        logging_steps=max(1, schedule.steps // 100),
        prediction_loss_only=True,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        ddp_find_unused_parameters=False,
        disable_tqdm=True,
        report_to="none",
    )


def fit(
    model: Any,
    examples: Any,
    validation: Any,
    collate: Callable[[Any], Any],
    folder: RunFolder,
    schedule: Schedule,
    callbacks: Sequence[TrainerCallback] = (),
    one_at_a_time: bool = False,
    watched: bool = False,
) -> list[dict[str, float]]:
    """Train in place, from the folder's last checkpoint if it has one. Returns the history of the loss.

    When it is `watched` by one of the callbacks, it shows no progress itself, and an interruption ends it early.
    """
    arguments = trainer_arguments(folder, schedule, one_at_a_time)
    if schedule.bfloat16 and arguments.use_cpu:  # where the fused path's backward pass is several times slower
        make_attention_eager(model.config)
    trainer = Trainer(
        model=model,
        args=arguments,
        train_dataset=examples,
        eval_dataset=validation,
        data_collator=collate,
        optimizers=(make_optimizer(model, schedule), None),
        callbacks=[Safeguards(folder), *callbacks],
    )
    trainer.remove_callback(PrinterCallback)
    if not watched:
        trainer.add_callback(ProgressBar(folder.earlier_steps()))
    checkpoint = folder.last_checkpoint()
    if checkpoint:
        print(f"Resuming from {checkpoint}.")
    try:
        trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
    except KeyboardInterrupt:
        losses = [entry for entry in trainer.state.log_history if "loss" in entry]
        if not watched or not losses:
            raise
        trainer.state.global_step = int(losses[-1]["step"])  # The interruption may come before a step is logged.
    last_step = trainer.state.global_step
    if not any("eval_loss" in entry and entry["step"] == last_step for entry in trainer.state.log_history):
        trainer.evaluate()
    if schedule.bfloat16:  # Trainer wrapped `forward` in an autocast, which would also apply to all later uses.
        del trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False).forward
    model.config.use_cache = model.config.is_causal  # Trainer turned it off, and that would be saved
    return [
        {name: round(entry[name], 5) for name in ("step", "loss", "eval_loss") if name in entry}
        for entry in trainer.state.log_history
        if "loss" in entry or "eval_loss" in entry
    ]
