"""English and Chinese driving language: a lexicon, tokens, and the grammar of requirement sentences."""
