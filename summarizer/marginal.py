"""Decodes the marginal distribution over several documents with transformers' beam search."""

from typing import Any

import torch
from torch import Tensor
from transformers.modeling_outputs import BaseModelOutput


def generate_marginal(
    generator: Any, input_ids: Tensor, mask: Tensor, log_weights: Tensor, options: dict[str, Any]
) -> list[int]:
    """Return the best sequence under the sum over documents d of weight(d) p(token | d, prefix).

    The search has one row per beam. Hooks expand the generator's inputs to one row per beam and
    document, and marginalize its outputs over the documents.
    """
    states = generator.get_encoder()(input_ids=input_ids, attention_mask=mask).last_hidden_state
    beam_count, weights = options["num_beams"], log_weights.float().exp()
    encoder_inputs = {
        "encoder_outputs": BaseModelOutput(last_hidden_state=states.repeat(beam_count, 1, 1)),
        "attention_mask": mask.repeat(beam_count, 1),
    }
    # The key-value cache, whose rows are ordered by beam, then by document.
    cache: Any = None
    cached_prefixes = torch.empty(0)

    def expand_inputs(_module: Any, _args: Any, kwargs: dict[str, Any]) -> tuple[Any, Any]:
        nonlocal cached_prefixes
        prefixes = kwargs["decoder_input_ids"]
        if cache is not None:
            parents = (prefixes[:, None, :-1] == cached_prefixes[None]).all(2).int().argmax(1)
            # All beams attend to the same documents, so the cross-attention cache keeps its order.
            if parents.tolist() != list(range(len(parents))):
                rows = torch.arange(beam_count * len(weights), device=parents.device)
                cache.self_attention_cache.reorder_cache(rows.view(beam_count, -1)[parents].ravel())
        cached_prefixes = prefixes.clone()
        tokens = prefixes[:, -1:].repeat_interleave(len(weights), 0)
        return (), {"decoder_input_ids": tokens, "cache": cache, "use_cache": True} | encoder_inputs

    def marginalize_outputs(_module: Any, _args: Any, output: Any) -> Any:
        nonlocal cache
        cache, logits = output.cache, output.logits[:, -1]
        if len(weights) > 1:
            # A token whose probability underflows here would never be selected.
            probabilities = logits.softmax(1, dtype=torch.float32)
            logits = (weights @ probabilities.unflatten(0, (-1, len(weights)))).log()
        return type(output)(logits=logits[:, None])

    with (
        generator.register_forward_pre_hook(expand_inputs, with_kwargs=True),
        generator.register_forward_hook(marginalize_outputs),
    ):
        sequences = generator.generate(
            # Placeholders, which `expand_inputs` replaces.
            encoder_outputs=BaseModelOutput(last_hidden_state=states[:1, :1]),
            attention_mask=mask[:1, :1],
            # The search then passes complete prefixes, which show how it reordered the beams.
            use_cache=False,
            do_sample=False,
            **options,
        )
    return list(sequences[0].tolist())
