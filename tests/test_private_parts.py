"""Each test names a private part of a library that one of our *_private.py modules relies on."""

from inspect import getsource, signature, unwrap

import gradio as gr
import numba
import pytest
import torch
from gradio.state_holder import SessionState
from support import ROOT
from transformers import GenerationMixin, PreTrainedModel

from gpt_decoder import GPTDecoderForCausalLM
from gpt_decoder.kernels import numba_private, torch_private


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("_prepare_cache_for_generation", {"generation_config", "model_kwargs", "batch_size", "max_cache_length"}),
        ("_prepare_generated_length", {"generation_config", "input_ids_length"}),
    ],
)
def test_transformers_generate_has_the_step(method, parameters):
    assert parameters <= signature(getattr(GenerationMixin, method)).parameters.keys()
    assert method in unwrap(GenerationMixin.generate).__code__.co_names


def test_transformers_loads_the_weights_in_one_step():
    parameters = signature(PreTrainedModel._load_pretrained_model).parameters
    assert list(parameters)[:3] == ["model", "state_dict", "checkpoint_files"]
    assert "_load_pretrained_model" in unwrap(PreTrainedModel.from_pretrained).__code__.co_names


def test_transformers_keeps_attn_implementation_on_the_config():
    model = GPTDecoderForCausalLM.from_pretrained(ROOT / "checkpoints/french-tiny", attn_implementation="eager")
    assert model.config._attn_implementation == "eager"


def test_numba_reduces_and_rebuilds_a_compile_result():
    first, second = (numba.njit(**numba_private.NO_REFERENCE_COUNTS)(lambda number: number + 1) for _ in range(2))
    first(1)
    numba_private.add_machine_code(second, numba_private.machine_code_of(first, first.signatures[0]))
    second.disable_compile()
    assert second(4) == 5


def test_gradio_preprocesses_an_event_with_its_session():
    assert list(signature(gr.Blocks.preprocess_data).parameters)[1:4] == ["block_fn", "inputs", "state"]


def test_gradio_keeps_a_sessions_components_by_id():
    with gr.Blocks() as blocks:
        box = gr.Textbox()
    assert isinstance(SessionState(blocks).blocks_config.blocks[box._id], gr.Textbox)


def test_gradio_reads_its_statistics_settings_from_the_environment():
    for name in ("GRADIO_ANALYTICS_MAX_EVENTS", "GRADIO_ANALYTICS_CACHE_FREQUENCY"):
        assert name in getsource(gr.queueing)


def test_torch_keeps_hooks_where_we_look_for_them():
    layer, everywhere = torch.nn.Identity(), torch.nn.modules.module
    for register in (
        layer.register_forward_hook,
        layer.register_forward_pre_hook,
        everywhere.register_module_forward_hook,
        everywhere.register_module_forward_pre_hook,
    ):
        with register(print):
            assert torch_private.has_forward_hook(layer)
        assert not torch_private.has_forward_hook(layer)
