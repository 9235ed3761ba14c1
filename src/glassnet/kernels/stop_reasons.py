"""Why a run ended. These stand apart so that they can be read without loading the compiler."""

RUNNING, CONVERGED, EARLY_STOPPING, STUCK, DIVERGED, REACHED_TARGET = range(6)
