"""The embedder and the reranker on other machines."""
