"""Records, settings, files, text, measures and the Lucene adapter."""
