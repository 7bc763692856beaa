"""Print the default estimators' scores on small data sets, beside a default SVM's."""

import numpy as np
from sklearn import datasets, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import ShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from assocmem.sklearn import MemoryClassifier, MemoryRegressor

random = np.random.RandomState(0)
x = random.uniform(-3, 3, 1000)
CLASSIFICATION = {
    name: getattr(datasets, f"load_{name}")(return_X_y=True)
    for name in ("iris", "wine", "breast_cancer", "digits")
}
REGRESSION = {
    "diabetes": datasets.load_diabetes(return_X_y=True),
    "Friedman 1": datasets.make_friedman1(1500, noise=1, random_state=0),
    "sin 2x, noise 0.2": (x[:, None], np.sin(2 * x) + random.normal(0, 0.2, 1000)),
}

for sets, kind, peer in [
    (CLASSIFICATION, MemoryClassifier, svm.SVC()),
    (
        REGRESSION,
        MemoryRegressor,
        TransformedTargetRegressor(svm.SVR(), transformer=StandardScaler()),
    ),
]:
    for name, (X, y) in sets.items():
        splits = ShuffleSplit(3, test_size=1 / 3, random_state=0)
        scores = [
            cross_val_score(make_pipeline(StandardScaler(), model), X, y, cv=splits).mean()
            for model in (kind("ridge"), kind("delta"), peer)
        ]
        print(f"| {name} |", *(f"{score:.3f} |" for score in scores))
