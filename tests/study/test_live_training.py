import pytest
from drawings import Parsed

from gpt_decoder import Engine, Sampling, study
from gpt_decoder.chat.replies import reply_to
from gpt_decoder.study.training_watcher import Screen
from gpt_decoder.training.run_folder import RunFolder

TEXT = "Le chat dort sur le mur, et le chien <b> aboie à la lune.\n" * 7
SENTENCE = "Le chien dort sur le mur, et le chat aboie à la lune, et le chat dort sur le mur ici."


@pytest.mark.slow
def test_an_interrupted_run_keeps_its_model_and_can_go_on(tmp_path, monkeypatch):
    def interrupt(screen, run, has_new_sample=False):
        if len(run.losses) == 4 and not interruptions:
            interruptions.append(run)
            raise KeyboardInterrupt

    interruptions = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Screen, "show", interrupt)
    run = study.train(TEXT, steps=50)
    assert run.interrupted and len(run.losses) == 4 and "Interrupted at step 4 of 50" in Parsed(run).text
    assert run.folder == tmp_path / "runs" / "study-1" and RunFolder(run.folder).read()["settings"]["steps"] == 4

    longer = study.train(TEXT, steps=12, folder=run.folder)
    assert not longer.interrupted and longer.losses[:4] == run.losses and len(longer.losses) == 12
    assert longer.losses[-1] < longer.losses[0] - 0.5 and 12 in longer.samples and 12 in longer.validation_losses

    engine, greedy = Engine.from_pretrained(run.folder, "float32"), Sampling(temperature=0, max_new_tokens=8)
    *_, reply = reply_to(engine, [{"role": "user", "content": SENTENCE}], Sampling(max_new_tokens=256), 2048)
    assert reply.tokens and not reply.last_characters
    loaded, kept = (each.generate(SENTENCE, greedy) for each in (engine, longer.engine))
    assert loaded.text == kept.text and loaded.logprobs == pytest.approx(kept.logprobs, abs=1e-5)


@pytest.mark.slow
def test_a_file_is_read_and_the_terminal_shows_a_sample(tmp_path, capsys):
    (file := tmp_path / "roman.txt").write_text(TEXT * 10, encoding="utf-8")
    run = study.train(str(file), steps=2, folder=tmp_path / "run")
    assert run.engine.config.attention_windows is None and (run.folder / "loss.png").exists()
    assert repr(run.samples[2]) in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "steps", "cause"), [("roman.txt", 5, "name of a file"), (["a"], 5, "string"), (TEXT, 0, "steps")], ids=repr
)
def test_bad_input_is_refused_and_leaves_nothing(text, steps, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=cause):
        study.train(text, steps)
    assert not list(tmp_path.iterdir())
