import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import id3gen
from id3gen import ID3Classifier
from tests.support import TENNIS


@parametrize_with_checks([ID3Classifier()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_column_names_are_checked_as_scikit_learn_does():
    check_dataframe_column_names_consistency("ID3Classifier", ID3Classifier())


@pytest.fixture
def loans():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "home": random.choice(["own", "rent", None], 300),
            "income": random.choice([10.5, 20.5, 40.5, np.nan], 300),
            "noise": random.choice(["a", "b"], 300),
        }
    )
    return X, pd.Series(np.where((X.home == "rent") & ~(X.income > 30), "no", "yes"), name="ok")


def test_raw_frames_go_through_pipeline_search_and_pickle(loans):
    X, y = loans
    chosen = make_column_transformer(
        ("drop", ["noise"]), remainder="passthrough", verbose_feature_names_out=False
    ).set_output(transform="pandas")
    grid = {"id3classifier__max_depth": [1, 4]}
    search = GridSearchCV(make_pipeline(chosen, ID3Classifier()), grid, cv=3).fit(X, y)
    assert search.best_params_ == {"id3classifier__max_depth": 4}
    assert list(pickle.loads(pickle.dumps(search)).predict(X)) == list(y)


def test_the_fitted_model_is_the_one_that_train_makes(loans):
    X, y = loans
    fitted = ID3Classifier().fit(X, y)
    assert fitted.model_ == id3gen.train(X.assign(ok=y))
    assert fitted.feature_importances_.sum() == pytest.approx(1)
    assert fitted.feature_importances_[2] == 0


@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda X: X.to_numpy(),
        lambda X: X.to_numpy().tolist(),
        lambda X: X.to_dict("records"),
    ],
    ids=["polars", "array", "lists", "dicts"],
)
def test_other_containers(loans, convert):
    X, y = loans
    assert ID3Classifier().fit(convert(X), y).score(convert(X), y) == 1


def test_an_array_is_scored_by_position_though_a_column_was_left_out():
    table = pd.read_csv(TENNIS)
    X, y = table.iloc[:, :-1], table.Decision
    with pytest.warns(UserWarning, match="feature names"):
        assert list(ID3Classifier().fit(X, y).predict(X.to_numpy())) == list(y)


@pytest.mark.parametrize("labels", [[3, 7], [1.0, 2.0], [False, True], ["0", "1"], [" a", "b"]])
def test_labels_come_back_as_they_were_given(labels):
    y = np.array(labels * 3)
    predicted = ID3Classifier().fit([["p"], ["q"]] * 3, y).predict([["p"], ["q"]])
    assert predicted.dtype == y.dtype and predicted.tolist() == labels


def test_weights_decide_the_majority_and_the_probabilities():
    fitted = ID3Classifier().fit([["p"]] * 3, ["a", "a", "b"], sample_weight=[1, 1, 6])
    assert fitted.predict([["p"]]).tolist() == ["b"]
    assert fitted.predict_proba([["p"]]).tolist() == [[0.25, 0.75]]


def test_training_needs_neither_scikit_learn_nor_a_frame_library():
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["sklearn", "pandas", "polars", "pyarrow"]))
import id3gen
id3gen.train({str(TENNIS)!r})
id3gen.ID3Classifier
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.strip().endswith("pip install scikit-learn")
