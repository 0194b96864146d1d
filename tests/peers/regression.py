"""statsmodels and rdrobust as references for the jump at a cutoff, with treatment below it."""

import json
import sys
from contextlib import redirect_stdout

import numpy as np
import statsmodels.api as sm
from rdrobust import rdrobust

request = json.load(sys.stdin)
ids, values, cutoff = np.array(request["ids"]), np.array(request["values"]), request["cutoff"]
plain = sm.OLS(values, sm.add_constant(np.column_stack([ids / 1000, ids < cutoff]))).fit(cov_type="HC1")
with redirect_stdout(sys.stderr):
    local = rdrobust(values, ids, c=cutoff, h=request["bandwidth"], kernel="triangular", vce="hc1")
lower, upper = plain.conf_int()[2]
json.dump(
    {
        "plain": {"estimate": plain.params[2], "stderr": plain.bse[2], "lower": lower, "upper": upper},
        "local": {"estimate": -local.coef.loc["Conventional"].item(), "stderr": local.se.loc["Conventional"].item()},
    },
    sys.stdout,
)
