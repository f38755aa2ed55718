"""System `best` in Phase A: the dense index, weights and the learned fusion."""

import json

import pytest

from bioasq import Context


def test_without_training_data_it_runs_untrained_and_says_so(runner, sample):
    (sample.data / "training14b.json").unlink()
    result = runner()
    assert "cross-encoder runs untrained" in result.stderr
    for question in result.questions:
        documents = Context(sample).corpus.documents(question.documents)
        assert len(documents) == 10 >= len(question.snippets) >= 1
        for snippet in question.snippets:
            assert (
                documents[snippet.document].section(snippet.section)[snippet.begin : snippet.end]
                == snippet.text
            )


def test_vectors_are_used_once_they_are_made(runner, cli, sample, tmp_path):
    (questions_path := tmp_path / "asked.json").write_text(
        '{"questions": [{"id": "1", "body": "Xyzzy?"}]}'
    )
    command = ("run", "--questions", questions_path)
    assert runner(command=command).questions[0].documents == ()
    assert "To train: a dense index" in runner(command=("index", "--dense")).stderr
    assert len(runner(command=command).questions[0].documents) == 10
    (update_path := tmp_path / "more.jsonl").write_text('{"id": "new", "title": "A paper."}')
    runner(command=("index", update_path))
    outdated = runner(command=command)
    assert ("dense index lacks" in outdated.stderr, outdated.questions[0].documents) == (True, ())
    assert cli("-C", sample.root, "index").exit_code == 2


def test_checkpoints_are_fused(runner):
    variants = "[{ max_tokens = 32 }, { max_tokens = 64 }]"
    record = runner(tables=f"systems.best.rerank.cross-encoder.variants = {variants}").record
    assert [stage["stage"] for stage in record["stages"]].count("cross-encoder") == 2


def test_the_fusion_learns_which_reranker_to_trust(runner, sample):
    tables = "[systems.mixed]\nextends = 'bm25'\n" + "".join(
        f"rerank.{name} = {{ stage = 'stages:NoisyOracle', signal = {signal} }}\n"
        for name, signal in {"correlated": 2, "inverted": -2, "random": 0}.items()
    )
    tune = ("tune", "--fusion", "--system=mixed", "--questions", sample.data / "training14b.json")
    assert "saved as the system mixed-tuned" in runner(tables=tables, command=tune).stdout
    saved = json.loads((sample.studies / "systems/mixed-tuned.json").read_text())
    weights = {name: table["weight"] for name, table in saved["system"]["rerank"].items()}
    assert weights["correlated"] > 3 * weights["random"] >= weights["inverted"] == 0
    assert saved["held_out"]["tuned"] > saved["held_out"]["untuned"] + 0.2
    assert runner("--system=mixed-tuned").record["settings"]["fusion"] == "scores"


@pytest.mark.parametrize("fusion", ["scores", "rrf"])
def test_scaling_every_weight_changes_neither_documents_nor_snippets(runner, fusion):
    weights = {
        "retrieve.bm25": 0.1,
        "retrieve.dense": 0.4,
        "rerank.cross-encoder": 0.3,
        "rerank.coverage": 5,
    }
    submissions = []
    for factor in (1, 64):
        # With RRF, the first stage's own weight is `first_stage_weight`.
        first_stage_weight = factor if fusion == "rrf" else 1
        table = f"[systems.times{factor}]\nextends = 'pretrained'\nfusion = '{fusion}'\n"
        table += f"first_stage_weight = {first_stage_weight}\n"
        table += "".join(f"{key}.weight = {factor * weight}\n" for key, weight in weights.items())
        submissions.append(runner(f"--system=times{factor}", tables=table).questions)
    assert submissions[0] == submissions[1]


def test_fusion_scale_is_what_snippet_selection_reads(runner):
    table = "systems.sharp = { extends = 'pretrained', fusion_scale = 1000 }"
    sharp, default = runner("--system=sharp", tables=table), runner("--system=pretrained")
    assert [item.documents for item in sharp.questions] == [
        item.documents for item in default.questions
    ]
    for question in sharp.questions:
        assert question.snippets[0].document == question.documents[0]
    assert [item.snippets for item in sharp.questions] != [
        item.snippets for item in default.questions
    ]


def test_a_reranker_of_weight_0_is_neither_trained_nor_run(runner):
    table = """[systems.off]
    extends = "rm3"
    first_stage_weight = 1
    rerank.failing = { stage = "stages:Failing", weight = 0 }
    rerank.upwm = { seeds = [77], weight = 0 }"""
    result = runner("--system=off", tables=table)
    assert "To train" not in result.stderr
    assert result.questions == runner("--system=rm3").questions
