"""The methods that SparseIndex's predictions are compared with. Each fits a `Split` and predicts its test rows."""

import lightgbm
import numpy as np
import pandas as pd
from sklearn.linear_model import LassoCV, LogisticRegressionCV
from sklearn.model_selection import KFold


def tuned_lightgbm(split, columns=None):
    """The best by 3-fold cross-validation of 4 or 16 leaves and absolute or squared loss, with early stopping.

    Returns the predictions, and the columns in order of gain.
    """
    train, test = (split.train, split.test) if columns is None else (split.train[columns], split.test[columns])
    names = {column: f"c{number}" for number, column in enumerate(train)}
    rows = lightgbm.Dataset(train.rename(columns=names), split.y_train, free_raw_data=False)
    metric, trials = "binary_logloss" if split.two_valued else "l1", []
    for objective in ["binary"] if split.two_valued else ["l1", "l2"]:
        for leaves in (4, 16):
            options = {"objective": objective, "metric": metric, "num_leaves": leaves, "learning_rate": 0.05}
            options |= {"min_data_in_leaf": 10, "feature_fraction": 0.7, "num_threads": 1, "verbose": -1}
            folds, stop = KFold(3, shuffle=True, random_state=0), lightgbm.early_stopping(50, verbose=False)
            losses = lightgbm.cv(options, rows, 2000, folds=folds, callbacks=[stop])[f"valid {metric}-mean"]
            trials.append((losses[-1], len(losses), options))
    _, rounds, options = min(trials, key=lambda trial: trial[0])
    model = lightgbm.train(options, rows, rounds)
    by_gain = train.columns[np.argsort(-model.feature_importance("gain"))]
    return model.predict(test.rename(columns=names)), list(by_gain)


def boosting_machine(split):
    """The explainable boosting machine, with 4 outer bags."""
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    kind = ExplainableBoostingClassifier if split.two_valued else ExplainableBoostingRegressor
    model = kind(outer_bags=4, n_jobs=1).fit(split.train, split.y_train)
    return model.predict_proba(split.test)[:, 1] if split.two_valued else model.predict(split.test)


def lasso(split):
    """Cross-validated, on standardised indicators. Returns the predictions, and how many columns it uses."""
    both = pd.concat([split.train, split.test])
    both = both.fillna(split.train.median(numeric_only=True))
    parts = [pd.get_dummies(both[[column]]).to_numpy(dtype=float) for column in both]
    x, rows = np.hstack(parts), len(split.train)
    x = (x - x[:rows].mean(axis=0)) / np.maximum(x[:rows].std(axis=0), 1e-12) * (np.ptp(x[:rows], axis=0) > 0)
    if split.two_valued:
        model = LogisticRegressionCV(
            Cs=np.geomspace(1e-3, 10, 12), l1_ratios=[1], solver="liblinear", scoring="neg_log_loss", random_state=0
        )
        predicted = model.fit(x[:rows], split.y_train).predict_proba(x[rows:])[:, 1]
    else:
        model = LassoCV().fit(x[:rows], split.y_train)
        predicted = model.predict(x[rows:])
    sources = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    return predicted, len(set(sources[model.coef_.ravel() != 0]))
