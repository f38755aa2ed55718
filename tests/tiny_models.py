"""Random models of each architecture, small enough to train in a test, with the sample's words."""

import re

import torch
import transformers

from bioasq.api.scaffold import SAMPLE_DIRECTORY
from tests import planted

# The pad id is not 0, so that code which pads with 0 fails.
PAD_TOKEN_ID = 1
SPECIAL_TOKENS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]"]
LAYER_SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
}
_SEQ2SEQ_TOKEN_IDS = {
    "pad_token_id": PAD_TOKEN_ID,
    "bos_token_id": 2,
    "eos_token_id": 3,
    "decoder_start_token_id": 2,
}


def build_tokenizer(text, **options):
    words = SPECIAL_TOKENS + sorted(set(re.findall(r"[a-z][a-z0-9]*|[^\w\s]", text.lower())))
    vocabulary = {word: token_id for token_id, word in enumerate(words)}
    return transformers.BertTokenizer(
        vocab=vocabulary, model_max_length=512, eos_token="[SEP]", **options
    )


def save_random_model(model_class, config, tokenizer, directory):
    torch.manual_seed(0)
    model_class(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory


def build_tiny_models(directory):
    """Return the model directory for each role."""
    text = " ".join(path.read_text() for path in sorted(SAMPLE_DIRECTORY.glob("*/*")))
    tokenizer = build_tokenizer(text + str(planted.generate_questions(200)))
    bert = transformers.BertConfig(
        vocab_size=len(tokenizer), pad_token_id=PAD_TOKEN_ID, **LAYER_SIZES
    )
    bart_sizes = {
        f"{stack}_{name}": size
        for stack in ("encoder", "decoder")
        for name, size in {"layers": 1, "attention_heads": 2, "ffn_dim": 64}.items()
    }
    bart = transformers.BartConfig(
        vocab_size=len(tokenizer),
        d_model=32,
        dropout=0.0,
        init_std=0.2,
        forced_eos_token_id=3,
        **bart_sizes,
        **_SEQ2SEQ_TOKEN_IDS,
    )
    t5 = transformers.T5Config(
        vocab_size=len(tokenizer), d_model=32, d_kv=16, d_ff=64, num_layers=2, num_heads=2,
        feed_forward_proj="gated-gelu", **_SEQ2SEQ_TOKEN_IDS,
    )  # fmt: skip
    architectures = {
        "bert": (transformers.BertModel, bert),
        "reader": (transformers.BertForQuestionAnswering, bert),
        "ranker": (transformers.BertForSequenceClassification, bert),
        "bart": (transformers.BartForConditionalGeneration, bart),
        "t5": (transformers.T5ForConditionalGeneration, t5),
    }
    for name, (model_class, config) in architectures.items():
        save_random_model(model_class, config, tokenizer, directory / name)
    roles = dict.fromkeys(["encoder", "classifier", "embedder", "dense"], "bert")
    roles |= dict.fromkeys(["cross_encoder", "quoter"], "ranker")
    roles |= {"reader": "reader", "generator": "bart", "judge": "t5", "paraphraser": "t5"}
    return {role: directory / name for role, name in roles.items()}
