import gpytorch
import torch
from torch.testing import assert_close


class Regression(gpytorch.models.ExactGP):
    def __init__(self, x, y):
        super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood())
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel())

    def forward(self, x):
        return gpytorch.distributions.MultivariateNormal(x.new_zeros(len(x)), self.kernel(x))


def test_a_fitted_process_predicts_its_closed_form_posterior():
    x = torch.linspace(0, 3, 20, dtype=torch.float64)
    y, new = x.sin() + 0.05 * torch.randn_like(x), x[:-1] + 0.07
    model = Regression(x, y).double()
    evidence = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.3)
    for _ in range(15):
        optimizer.zero_grad()
        (-evidence(model(x), y)).backward()
        optimizer.step()
    assert model.likelihood.noise < 0.05
    with torch.no_grad():
        covariance = model.kernel(x).to_dense() + model.likelihood.noise * torch.eye(20)
        expected = model.kernel(new, x).to_dense() @ torch.linalg.solve(covariance, y)
        # With no room for a Cholesky factor, the library solves by conjugate gradients.
        with gpytorch.settings.max_cholesky_size(0), gpytorch.settings.eval_cg_tolerance(1e-5):
            assert_close(model.eval()(new).mean, expected, atol=1e-4, rtol=0)
