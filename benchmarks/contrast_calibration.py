"""The false discovery rate and the power of the contrasts' tests, on simulated replicates.

python -m benchmarks.contrast_calibration [ELEMENTS] [SEEDS]
"""

import sys
import time

import numpy as np

from cislink.analysis.contrast.measurements import change_in
from cislink.analysis.statistics import false_discovery_rates
from tests.support.replicates import SCENARIOS, simulated

if __name__ == "__main__":
    elements, seeds = (int(word) for word in (sys.argv[1:] + ["10000", "4"][len(sys.argv) - 1 :]))
    print("| Design | False among those at FDR 0.05 | Planted changes found | Found with nothing planted | CPU s |")
    for name, scenario in SCENARIOS.items():
        rows, started = [], time.process_time()
        for seed in range(seeds):
            values, model, planted = simulated(scenario, elements, 0.1, seed)
            found = false_discovery_rates(change_in(values, not scenario.kind, model).p_value) < 0.05
            values, model, _ = simulated(scenario, elements, 0, seed)
            null = false_discovery_rates(change_in(values, not scenario.kind, model).p_value) < 0.05
            rows.append(((found & ~planted).sum(), found.sum(), found[planted].mean(), null.sum()))
        false, found, power, null = np.mean(rows, axis=0)
        seconds = (time.process_time() - started) / seeds / 2
        print(f"| {name} | {false / max(found, 1):.3f} | {power:.0%} | {null:.1f} | {seconds:.1f} |", flush=True)
