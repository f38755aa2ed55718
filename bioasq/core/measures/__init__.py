"""The official BioASQ measures."""
