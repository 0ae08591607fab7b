"""Models of counts: PMI vectors, LSA, pLSA and LDA."""
