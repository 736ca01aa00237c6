"""SparseIndex: a sparse single index with an unknown link, chosen by one likelihood."""
