"""BM25 with RM3, simulated on arrays so that a trial needs no Lucene search."""
