"""First-stage retrieval and rank fusion."""
