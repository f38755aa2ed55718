import pytest

from bioasq import InputError
from bioasq.pipeline.systems import load_systems
from bioasq.pipeline.tables import EVIDENCE_SLOTS


def load_system(workspace, text, name="mine"):
    workspace.config_path.write_text(text, "utf-8-sig", newline="\r\n")
    return load_systems(workspace, [name])[0]


def test_the_papers_systems_differ_and_need_only_system_2s_models(workspace):
    systems = {system.name: system for system in load_systems(workspace, ["all"])}
    rerankers = [
        frozenset(step.stage for step in systems[name].get_steps("rerank")) for name in "01234"
    ]
    assert len(set(rerankers)) == 5
    assert all(stages <= rerankers[2] for stages in rerankers)


def test_a_system_extends_changes_and_removes(workspace):
    system = load_system(
        workspace,
        """[systems.mine]
        extends = 2
        retrieve.bm25.k1 = 1
        rerank.parade = false
        rerank.upwm = { seeds = [7], epochs = 3 }""",
    )
    retriever, reranker, selector = (
        step.stage for step in system.select_slots(EVIDENCE_SLOTS).steps
    )
    assert (retriever.k1, retriever.b, reranker.seed, reranker.epochs) == (1, 0.6, 7, 3)
    assert selector == reranker


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train_edition = [1]", "Did you mean 'train_editions'"),
        ("[systems.mien]", "Did you mean 'mien'"),
        ("[systems.mine]", "no retrieve stage"),
        ("[systems.mine]\nextends = 'mine'", "cycle"),
        ("[systems.mine]\nextends = '2'\nretrieve.bm25.K1 = 1", "retrieve.bm25.*mean 'k1'"),
        ("[systems.mine]\nextends = '2'\nretrieve.bm25.b = 7", "<= 1"),
        ("[systems.mine]\nextends = '2'\nrerank.upwm.mined_from.kl = 1", "kl"),
        ("[systems.mine]\nextends = '2'\nrerank.upwn = {}", "Did you mean 'upwm'"),
        ("[systems.mine]\nextends = '2'\nrerank.bm25 = {}", "is not a Reranker"),
        ("[systems.mine]\nextends = '2'\nrerank.x.stage = 'absent:X'", "cannot be imported"),
        ("[systems.mine]\nextends = '2'\nrerank.parad = false", "Did you mean 'parade'"),
        ("[systems.mine]\nextends = '0'\nrerank.upwm.weight = 0", "every weight is 0"),
        ("[systems.mine", "not TOML"),
    ],
)
def test_invalid_tables_get_a_specific_error(workspace, text, message):
    with pytest.raises(InputError, match=message):
        load_system(workspace, text)


def test_a_snippet_stage_inherits_models_but_not_the_weight(workspace):
    text = "[systems.mine]\nextends = '0'\nrerank.upwm.weight = 0\nfirst_stage_weight = 1"
    assert [step.weight for step in load_system(workspace, text).get_steps("snippets")] == [1, 1, 1]


def test_shared_settings_override_inherited_ones_and_pass_through_answers(workspace):
    workspace.config_path.write_text(
        """[systems.mine]
        extends = "pretrained"
        combine = "vote"
        tuned_on.questions = ["q"]
        shared.reader = { fine_tune = true, weight = 3, spans.max_snippets = 30 }
        factoid.reader.spans.max_tokens = 64
        [synergy.0]
        answers = "mine"
        """
    )
    (system,) = load_systems(workspace, ["0"], "synergy")
    (step,) = system.get_steps("factoid")
    spans = step.stage.spans
    assert (step.weight, step.stage.fine_tune, spans.max_snippets, spans.max_tokens) == (
        3,
        True,
        30,
        64,
    )
    assert (system.settings.combine, system.settings.tuned_on.questions) == ("vote", {"q"})
