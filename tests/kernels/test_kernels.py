import os
import pickle

import numba
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import logits_of, random_ids, run_python, tiny_model

from gpt_decoder import Engine, GPTDecoderConfig, GPTDecoderForSeq2SeqLM, Sampling
from gpt_decoder.dates.greedy import start_on_pytorch
from gpt_decoder.kernels import compiling
from gpt_decoder.kernels.packing import block_matrices
from gpt_decoder.kernels.seq2seq import Seq2Seq
from gpt_decoder.kernels.weights import HADAMARD, bits_of


def relative_error(logits, expected):
    return np.linalg.norm(logits - expected) / np.linalg.norm(expected)


def unpacked(matrices, layer):
    bits = bits_of(matrices)
    values = matrices.values[layer].transpose(1, 4, 2, 3, 0, 5).reshape(-1, matrices.scales.shape[2], 8 * bits)
    values = values - 128.0 if bits == 8 else np.concatenate((values & 15, values >> 4), axis=2) - 7.5
    scales = torch.from_numpy(matrices.scales[layer]).view(torch.bfloat16).float().transpose(1, 2).flatten(0, 1)
    return ((values * scales.numpy()[..., None]) @ HADAMARD).reshape(len(values), -1) * matrices.input_scales[layer]


@settings(max_examples=30)
@given(
    shape=st.fixed_dictionaries(
        {
            "vocab_size": st.integers(257, 330),
            "hidden_size": st.integers(24, 150),
            "intermediate_size": st.integers(1, 200),
            "head_dim": st.sampled_from([16, 48, 64, 128]),
            "norm_type": st.sampled_from(["rms", "layer", "rms_plus_one"]),
            "position_type": st.sampled_from(["rotary", "learned"]),
            "hidden_act": st.sampled_from(["silu", "gelu_tanh", "gelu"]),
            "attention_windows": st.lists(st.sampled_from([0, 1, 5, 16, 21]), min_size=2, max_size=2),
            "rotary_fraction": st.sampled_from([0.25, 1.0]),
            "layers_without_rotary": st.sampled_from([None, [0]]),
            "residual_multiplier": st.sampled_from([1.0, 0.3]),
        }
        | dict.fromkeys(("output_norms", "parallel_residual"), st.booleans())
        | dict.fromkeys(("gated_mlp", "qkv_bias", "mlp_bias", "qk_norm", "tie_word_embeddings"), st.booleans())
    ),
    heads=st.sampled_from([(1, 1), (3, 3), (5, 1), (6, 2), (4, 1), (4, 2), (7, 1)]),
    pieces=st.lists(st.integers(1, 37), min_size=1, max_size=3),
    cache=st.sampled_from(["float", "int8"]),
)
def test_the_step_matches_pytorch_on_odd_shapes(tokenizer, shape, heads, pieces, cache):
    model = tiny_model(**shape, num_attention_heads=heads[0], num_key_value_heads=heads[1], initializer_range=0.07)
    tokens, engine = torch.tensor(random_ids(sum(pieces))), Engine(model, tokenizer, weights="int8", cache=cache)
    logits = logits_of(engine, *(piece.tolist() for piece in tokens.split(pieces)))
    assert engine.path == "int8 kernels"
    assert relative_error(logits, model(tokens[None]).logits[0].detach().numpy()) < 0.05


@pytest.mark.parametrize("bits", [8, 4])
@pytest.mark.parametrize("shape", [{}, {"hidden_size": 150, "head_dim": 16, "num_key_value_heads": 4}], ids=str)
@torch.no_grad()
def test_odd_shapes_equal_pytorch_on_the_rounded_weights(tokenizer, bits, shape):
    """What is left is the rounding of activations, so a fault in a format cannot hide behind its coarseness."""
    model, tokens = tiny_model(initializer_range=0.07, **shape), random_ids(14)
    engine = Engine(model, tokenizer, weights=f"int{bits}")
    for kind, names in block_matrices(model.config).items():
        for layer, block in enumerate(model.model.layers if names else ()):
            matrices, weights = (
                getattr(engine.backend.decoder.model.weights, kind),
                [block.get_submodule(name).weight for name in names],
            )
            rounded = unpacked(matrices, layer)
            for weight in weights:
                part, rounded = rounded[: len(weight), : weight.shape[1]], rounded[len(weight) :]
                assert relative_error(part, weight.numpy()) < {8: 0.01, 4: 0.13}[bits]
                weight.copy_(torch.from_numpy(part))
    logits = logits_of(engine, tokens[:13], tokens[13:])
    assert engine.path == f"int{bits} kernels"
    assert relative_error(logits, model(torch.tensor([tokens])).logits[0].numpy()) < 0.03
    assert np.array_equal(logits, logits_of(engine, tokens))


@torch.no_grad()
def tiny_seq2seq(**shape):
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "head_dim": 16, "num_attention_heads": 2, "num_hidden_layers": 2} | shape
    config = GPTDecoderConfig(vocab_size=40, num_encoder_layers=3, max_position_embeddings=40, pad_token_id=0, **shape)
    model = GPTDecoderForSeq2SeqLM(config).eval()
    for weight in model.parameters():  # so that no two norms, and no two biases, are alike
        weight += torch.randn_like(weight) * (0.3 if weight.ndim == 1 else 0.07)
    return model


@settings(max_examples=15)
@given(
    shape=st.fixed_dictionaries(
        {
            "hidden_size": st.integers(24, 100),
            "intermediate_size": st.integers(1, 100),
            "num_key_value_heads": st.sampled_from([1, 2]),
            "encoder_conv_width": st.sampled_from([1, 2, 5]),
            "position_type": st.sampled_from(["rotary", "learned"]),
            "qkv_bias": st.booleans(),
        }
    ),
    sources=st.lists(st.lists(st.integers(1, 39), min_size=1, max_size=40), min_size=1, max_size=5),
)
def test_the_encoder_decoder_matches_pytorch_on_odd_shapes(shape, sources):
    model = tiny_seq2seq(**shape)
    ours, reference = Seq2Seq(model).start(sources, 3), start_on_pytorch(model, sources, 3)
    for position in range(3):
        tokens = np.arange(len(sources)) + 7 * position
        assert relative_error(ours(tokens), reference(tokens)) < 0.05


@pytest.mark.parametrize(
    ("sources", "steps"),
    [([], []), ([[]], []), ([[40]], []), ([[1] * 41], []), ([[1]], [[-1]]), ([[1]], [[1, 2]]), ([[1]], [[1]] * 3)],
)
def test_the_encoder_decoder_checks_sizes(sources, steps):
    with pytest.raises(ValueError):
        next_logits = Seq2Seq(tiny_seq2seq()).start(sources, 2)
        for tokens in steps:
            next_logits(np.array(tokens))


@torch.no_grad()
def test_every_family(pair, tokenizer):
    tokens = random_ids(40)
    logits = logits_of(Engine(pair[0], tokenizer, weights="int8"), tokens)
    assert relative_error(logits, pair[1](torch.tensor([tokens])).logits[0].numpy()) < 0.05


@torch.no_grad()
@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_products_do_not_saturate(tokenizer, sign):
    """A single large input, met by a single large weight, is 127 in all 64 places once both are rotated."""
    model = tiny_model(tie_word_embeddings=False, num_hidden_layers=1)
    for weight in model.model.layers.parameters():
        weight.zero_()
    model.model.norm.weight.fill_(sign)
    for weight in (model.model.embed_tokens.weight, model.lm_head.weight):
        weight.zero_()[:, 0] = 1
    logits = logits_of(Engine(model, tokenizer, weights="int8"), [5])
    np.testing.assert_allclose(logits, 8 * sign, rtol=0.01)


@torch.no_grad()
@pytest.mark.parametrize("large_input", [1, 300])
def test_the_errors_of_a_product_do_not_lean_to_one_side(tokenizer, large_input):
    """Errors that all have one sign would add up over the groups, and then over the layers."""
    model = tiny_model(tie_word_embeddings=False, num_hidden_layers=1, hidden_size=512)
    for weight in model.model.layers.parameters():
        weight.zero_()
    model.model.embed_tokens.weight[:, ::64] *= large_input
    tokens = random_ids(40)
    errors = logits_of(Engine(model, tokenizer, weights="int8"), tokens) - model(torch.tensor([tokens])).logits.numpy()
    assert abs(errors.mean()) < 0.05 * errors.std()


@pytest.mark.parametrize("weights", ["int8", "int4"])
def test_every_number_of_rows_gives_the_same_bits(tokenizer, weights):
    model = tiny_model(intermediate_size=2200, mlp_bias=True)  # AMX takes so many inputs in three chunks.
    for layer in model.model.layers:
        torch.nn.init.normal_(layer.mlp.down_proj.bias, std=0.1)
    engine, text = Engine(model, tokenizer, weights=weights), random_ids(35)
    one_by_one = logits_of(engine, *([token] for token in text))
    for rows in range(2, 36):
        assert np.array_equal(logits_of(engine, text[:rows]), one_by_one[:rows]), rows


HOST = {name[1:]: name[0] == "+" for name in compiling.FEATURES.split(",") if name}
PATHS = ["amx-int8", "avx512vnni", "avxvnni", "avx512bw", "avx2", "dotprod", "portable"]  # best first


@pytest.mark.parametrize("path", list(compiling.instruction_paths())[1:])
@pytest.mark.slow
def test_the_other_instruction_paths_of_this_cpu(path):
    """The other tests run its best. Here Numba is told that it lacks the better ones."""
    target = compiling.instruction_paths()[path]
    chosen = "odd_shapes or saturate or lean or number_of_rows or expected_path"
    assert "13 passed" in run_python("-m", "pytest", "-n0", __file__, "-k", chosen, EXPECTED_PATH=path, **target)


@pytest.mark.slow
def test_the_layout_of_weights_that_this_cpu_does_not_use(tmp_path):
    family, planes = ("not AMD", 4) if compiling.CPU_FAMILY == "Zen 5" else ("Zen 5", 1)
    program = f"""
import pytest
from gpt_decoder.kernels import compiling
compiling.CPU_FAMILY = {family!r}
from gpt_decoder.kernels.weights import PLANES
assert PLANES == {planes}
pytest.main(["-n0", {__file__!r}, "-k", "odd_shapes or saturate or lean or number_of_rows"])
"""
    # The name of a cached kernel does not show this trick, so these kernels must stay out of the real cache.
    assert "12 passed" in run_python("-c", program, XDG_CACHE_HOME=str(tmp_path))


def test_the_expected_path_is_taken():
    refused = {"amx-int8"} - compiling.instruction_paths().keys()  # The system may not lend AMX's registers.
    best = next(path for path in PATHS if HOST.get(path, path == "portable") and path not in refused)
    assert os.environ.get("EXPECTED_PATH", best) == compiling.DOT_PRODUCT


@pytest.mark.parametrize("cache", ["float", "int8"])
def test_compiled_functions_get_the_types_that_they_were_compiled_for(monkeypatch, tokenizer, cache):
    """Nothing checks them at run time, where a wrong layout would silently give wrong logits."""
    called, call = set(), compiling.Compiled.__call__

    def check_and_call(compiled, *arguments):
        assert list(map(numba.typeof, arguments)) == list(map(numba.typeof, compiled.examples))
        called.add(compiled.function.__name__)
        return call(compiled, *arguments)

    monkeypatch.setattr(compiling.Compiled, "__call__", check_and_call)
    for shape in (
        {"hidden_size": 72, "head_dim": 16},
        {"position_type": "learned", "attention_windows": [0, 5], "embedding_multiplier": np.sqrt(2)},
    ):
        engine = Engine(tiny_model(**shape), tokenizer, weights="int8", cache=cache)
        engine.generate_many([random_ids(150), [1]], [Sampling(max_new_tokens=3, num_beams=n) for n in (1, 2)])
        engine.score([1, 2], [[3, 4, 5]])
    Seq2Seq(tiny_seq2seq()).start([[1, 2, 3], [4]], 1)(np.array([1, 2]))
    assert called == {"step", "unpack_rows", "summarise"}


def test_a_packed_model_can_be_pickled():
    """That is how a pool of processes gets a DateTranslator."""
    packed, tokens = Seq2Seq(tiny_seq2seq()), np.array([1])
    twin = pickle.loads(pickle.dumps(packed))
    assert np.array_equal(twin.start([[1, 2]], 1)(tokens), packed.start([[1, 2]], 1)(tokens))
