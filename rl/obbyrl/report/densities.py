"""The densities of the priors over entropy, to draw beside what was learned."""

import numpy as np
from scipy import stats

from obbydsl.scene import ObjectiveChoice
from obbydsl.scene.training import MomentsParameters
from obbyrl.parsing import validate
from obbyrl.report.estimates import Numbers


def prior_of(objective: ObjectiveChoice) -> MomentsParameters | None:
    if objective.name != "moments":
        return None
    return validate(MomentsParameters, objective.parameters, "parameter", "the objective `moments`")


def prior_density(prior: MomentsParameters, entropies: Numbers) -> Numbers:
    scale, span = 1 / prior.rate, (prior.low, prior.high - prior.low)
    match prior.prior:
        case "exponential":
            distribution = stats.expon(scale=scale)
        case "truncated_exponential":
            distribution = stats.truncexpon(prior.high / scale, scale=scale)
        case "gamma":
            distribution = stats.gamma(prior.shape, scale=scale)
        case "uniform":
            distribution = stats.uniform(*span)
        case "beta":
            distribution = stats.beta(prior.alpha, prior.beta, *span)
        case "histogram":
            edges = np.linspace(prior.low, prior.high, len(prior.bins) + 1)
            distribution = stats.rv_histogram((prior.bins, edges), density=True)
    return np.asarray(distribution.pdf(entropies))
