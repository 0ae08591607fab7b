"""scikit-learn estimators that are built on the models."""
