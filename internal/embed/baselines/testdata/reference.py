"""Writes reference.csv: samples of a noisy S-shaped sheet, and scikit-learn's
coordinates for them. The first 150 are fitted and the last 30 are unseen."""
import numpy as np
import sklearn
from sklearn.datasets import make_s_curve
from sklearn.decomposition import PCA, KernelPCA
from sklearn.manifold import Isomap

x = make_s_curve(180, noise=0.03, random_state=7)[0].round(5)
seen, unseen = x[:150], x[150:]
sigma = 0.8 * np.sqrt(seen.var(axis=0).sum())
models = {
    "pca": PCA(2),
    "kpca": KernelPCA(2, kernel="rbf", gamma=0.5 / sigma**2, eigen_solver="dense"),
    "isomap": Isomap(n_neighbors=7, n_components=2, eigen_solver="dense"),
}
columns = [x] + [np.vstack([m.fit_transform(seen), m.transform(unseen)]) for m in models.values()]
header = f"scikit-learn {sklearn.__version__}: three inputs, then two columns each for " + ", ".join(models)
np.savetxt("reference.csv", np.hstack(columns), fmt="%.8g", delimiter=",", header=header)
