"""SparseIndex: a sparse sum of terms and an unknown link, chosen by one likelihood."""
