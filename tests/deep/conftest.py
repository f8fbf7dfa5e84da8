"""PyTorch is imported inside fixtures and tests, because collection must work without it."""

import pytest

TINY = {
    "resnet": {"embedding_size": 8, "hidden_sizes": [8, 16, 24], "depths": [1, 1, 1]},
    "regnet": {"embedding_size": 8, "hidden_sizes": [8, 24], "depths": [1, 1], "groups_width": 8},
    "convnext": {"num_stages": 2, "hidden_sizes": [8, 24], "depths": [1, 1]},
    "convnextv2": {"num_stages": 2, "hidden_sizes": [8, 24], "depths": [1, 1]},
    "dinov2": {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2},
    "vit": {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2, "image_size": 64},
    "bert": {"hidden_size": 24, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 9},
}


@pytest.fixture
def tiny(tmp_path):
    """Saves a random network of 24 outputs, with a classifier on top as published ones have."""
    import torch
    import transformers

    def save(kind, *, seed=0):
        torch.manual_seed(seed)
        config = transformers.AutoConfig.for_model(kind, **TINY[kind])
        task = (
            transformers.AutoModelForMaskedLM
            if kind == "bert"
            else transformers.AutoModelForImageClassification
        )
        task.from_config(config).save_pretrained(tmp_path / kind)
        return tmp_path / kind

    return save
