import shutil

import pytest
from support import logits_of, random_ids, tiny_model

from gpt_decoder import Engine
from gpt_decoder.kernels import packed_files
from gpt_decoder.loading import memory, sources


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("gpt_decoder.kernels.packed_files.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def folder(chat_folder, tmp_path):
    return shutil.copytree(chat_folder, tmp_path / "model")


def start(folder, weights="int8"):
    """Whether the weights had to be packed, and some logits."""
    reports = []
    engine = Engine.from_pretrained(folder, weights, on_progress=lambda *report: reports.append(report))
    return bool(reports), logits_of(engine, random_ids(9)).tolist()


def flip_a_bit(data):
    return data[:20_000] + bytes([data[20_000] ^ 1]) + data[20_001:]


@pytest.mark.parametrize(
    "damage", [flip_a_bit, lambda data: data[:50_000], lambda data: b"", lambda data: b"[]" + data[2:]]
)
def test_weights_are_packed_once_unless_the_file_is_damaged(cache, folder, damage):
    packed, logits = start(folder)
    assert packed and start(folder) == (False, logits)
    (file,) = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert start(folder) == (True, logits) and start(folder) == (False, logits)


@pytest.mark.parametrize("setting", ["TILE", "PLANES"])
def test_cpus_with_different_layouts_do_not_share_a_file(folder, monkeypatch, setting):
    file = packed_files.file_for(folder, [], 8)
    monkeypatch.setattr(packed_files, setting, 2 * getattr(packed_files, setting))
    assert packed_files.file_for(folder, [], 8) != file


@pytest.mark.filterwarnings("ignore:Four bits")
def test_another_revision_or_format_is_packed_again(cache, folder):
    logits = start(folder)[1]
    assert start(folder, "int4")[0] and not start(folder, "int4")[0]
    tiny_model(max_position_embeddings=2048, eos_token_id=None, initializer_range=0.1).save_pretrained(folder)
    packed, newer = start(folder)
    assert packed and newer != logits


def test_a_cache_that_cannot_be_written_costs_only_time(cache, folder):
    cache.write_text("A file where the folder should be stops even root.")
    assert start(folder) == start(folder)


def test_the_least_recently_used_file_makes_room(cache, folder, tmp_path, monkeypatch):
    second, third = (shutil.copytree(folder, tmp_path / name) for name in ("second", "third"))
    start(folder)
    monkeypatch.setenv("GPT_DECODER_PACKED_GB", f"{2.5 * next(cache.iterdir()).stat().st_size / 1e9:f}")
    assert [start(each)[0] for each in (second, folder, third, folder, second)] == [True, False, True, False, True]
    assert len(list(cache.iterdir())) == 2


def test_auto_takes_int4_only_for_a_large_model_that_would_not_fit(folder, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 75_000)
    with pytest.raises(memory.NotEnoughMemory):
        Engine.from_pretrained(folder, device="cpu")
    monkeypatch.setattr(sources, "INT4_FROM_PARAMETERS", 1000)
    with pytest.warns(UserWarning, match="int4, because int8 would not fit"):
        assert Engine.from_pretrained(folder, device="cpu").path.startswith("int4 kernels")
