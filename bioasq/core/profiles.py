"""The pretrained model for each role."""

_COMPACT_MODELS = {
    "encoder": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "cross_encoder": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "quoter": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "dense": "ibm-granite/granite-embedding-30m-english",
    "reader": "deepset/roberta-base-squad2",
    "judge": "google/flan-t5-large",
    "classifier": "cross-encoder/nli-deberta-v3-xsmall",
    "paraphraser": "google/flan-t5-base",
    "embedder": "sentence-transformers/all-MiniLM-L6-v2",
    "generator": "facebook/bart-base",
}
_BIOMEDICAL_MODELS = {
    "encoder": "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract",
    "classifier": "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract",
    "embedder": "dmis-lab/biobert-base-cased-v1.2",
}
PROFILES = {"compact": _COMPACT_MODELS, "biomedical": _COMPACT_MODELS | _BIOMEDICAL_MODELS}
