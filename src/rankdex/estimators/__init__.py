"""scikit-learn faces over the core."""
