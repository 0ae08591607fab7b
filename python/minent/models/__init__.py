"""Word2Vec and the models that share its trainer."""
