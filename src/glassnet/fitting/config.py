"""The tuning constants of the recipe, by effort."""

from dataclasses import dataclass, replace

Widths = tuple[int, ...]


@dataclass(frozen=True)
class RecipeConfig:
    """The defaults are those of normal effort. Work is counted, never timed, so results repeat."""

    left_out: frozenset[str] = frozenset()  # candidates, by their names in candidates.py

    # Logarithms and limits
    log_min_rows: int = 10
    log_pilot_rows: int = 100
    log_evidence: float = 0.05  # in log-likelihood a row, that a change of scale must gain
    max_log_features: int = 32  # a pilot on more would learn too little to choose by
    near_zero: float = 0.05  # of a target's greatest value. If none is negative,
    crowded_share: float = 0.15  # and this share of them is that near, 0 is taken as a limit

    # Several targets
    component_rows: int = 500  # enough to find the leading principal components
    min_curve_targets: int = 12  # fewer are cheap enough to fit one by one,
    max_separate_targets: int = 50  # and more are too costly, however little they have in common
    curve_correlation: float = 0.6  # of a target with its likest, from which they share networks

    # Splits
    folds: tuple[int, int] = (5, 4)  # the fewer are cheaper, and choose as well
    fewer_folds_rows: int = 250  # from this many rows on
    repeated_share: float = 0.5  # if more rows have a copy, the table was copied: they are merged
    min_rows_to_split: int = 6  # with fewer, a held-out error says nothing
    enough_test_rows: int = 1_500  # further folds would cost more than they tell
    max_search_rows: int = 50_000  # a sample of this size ranks the candidates as all rows would
    max_extreme_share: float = 0.05  # of the rows, never held out because they end an input's range
    forward_folds: int = 4  # under `time`: more would make each look only a short way ahead
    first_training_share: float = 1 / 3  # of the rows: on fewer, the fit is not like the final one

    # The kernel machine
    kernel_rows: int = 3_000  # times the outputs: on more, networks win
    network_rows: int = 40  # on fewer, networks beside it only add noise to the blend
    kernel_features: int = 128  # with more, too few rows can be afforded to choose the kernel
    kernel_numbers: int = 5_000  # in one machine's centres, each of which costs an exponential
    kernel_machines: int = 3
    prior_shift: float = 0.5  # in the prior's deviations: what makes the machines differ

    # Networks for second-order solvers
    second_order_products: float = 1.3e9  # multiply-adds at 1,000 rows
    second_order_iterations: tuple[int, int] = (50, 2_000)  # with fewer, the evidence is unsettled
    max_second_order_weights: int = 320  # an iteration costs their square, and then their cube
    screened_inputs: int = 12  # the most that such a network can well afford
    single_precision_loss: float = 1e-4  # of the variance: below it, they go on in float64
    patience: int = 5  # a full-batch solver has converged after this many iterations
    tol: float = 1e-4  # that each gain less than this share of the loss

    # Networks for Adam
    hidden: Widths = (64, 32, 16)  # of a wider last layer, most units add nothing
    wide_network_rows: int = 400  # on fewer, a narrower network is as good
    descent_rows: int = 43_000  # that Adam meets in all, at 1,000 rows
    max_epochs: int = 220  # more only memorises a small table
    learning_rate: float = 0.013  # high, as a cosine schedule with a warm-up allows
    weight_decay: float = 0.07  # AdamW's only regularisation
    rare_share: float = 0.05  # a class below this share of the rows is repeated in training
    most_indicators: int = 128  # an input with more labels is encoded by their effects

    # Derived features. Frequencies are in radians for a standard deviation of the input.
    frequencies: tuple[float, ...] = (1.5, 4.0, 9.0, 20.0, 45.0)
    derived_features: int = 48  # sines, and as many ramps: more would outweigh the hidden layers
    max_feature_values: int = 32_000_000  # rows × features in memory for one network
    pilot_rows: int = 5_000  # that choose them

    # The work on one network
    work: float = 1.0
    work_exponent: float = 0.55  # it grows about as the root of the rows: more rows, fewer epochs

    # Search and selection
    min_rows_to_eliminate: int = 50  # fewer held-out rows would drop good candidates by chance
    survivors: int = 3  # besides the simple candidates; the first rung keeps one more
    min_blend_weight: float = 0.04  # a smaller one is not worth storing a network for
    blend_prior_rows: float = 150  # held-out rows at which stacking and its prior count alike
    small_table_rows: int = 100  # below this, that prior favours the kernel machine
    blend_prior_standard_errors: float = 6.0  # behind the best, at which that prior fades
    doubtful_rows: float = 50  # held-out rows, on which a line must be clearly better to win
    networks: int = 12  # in the model, unless the caller says: more gain little
    weights: int = 200_000  # likewise, to keep the file near 2 MB
    answer_bound: float = 2.5  # × the largest scaled target: most of a range beyond the data

    # Refit
    refit_descent_share: tuple[float, float] = (0.65, 4.0)  # of Adam's epochs, after a warm start
    precise_loss: float = 0.15  # of the variance: below it, that share grows, as more is to be had
    refit_gain: float = 0.07  # of the squared error, for each multiple of the least share

    # Small models
    distilled_weights: tuple[int, int] = (100, 20_000)  # the caps under which a teacher helps
    distilled_rows: int = 20_000
    distilled_epochs: int = 180  # a small network is slow to settle
    monotonic_distilled_rows: int = 3_000  # more only take longer
    cap_growth: tuple[float, float] = (1.3, 2.5)  # from one try to the next, for `max_error`
    hopeless_error_factor: float = 3.0  # if the whole blend misses by this, no small model is tried

    # Holdouts of whole clusters, specimens and later rows
    holdout_work: float = 0.2  # of a network's epochs, to keep their cost near a tenth
    holdout_folds: int = 4
    max_cluster_rows: int = 5_000
    drift_origins: tuple[float, ...] = (0.33, 0.5)  # shares of the file: early, to look far ahead
    drift_correlation: float = 0.3  # of neighbours' residuals: less does no harm,
    drift_standard_errors: float = 4.0  # and shuffled rows never come this far from 0
    notable_error_ratio: float = 1.25  # the holdouts' brief networks alone can explain less

    # Calibration
    calibration_rows: int = 4_000
    noise_inputs: int = 8  # the most influential ones: more would fit chance
    noise_min_rows: int = 40  # for the noise to be told apart from place to place
    noise_rounds: int = 4  # of Fisher scoring
    noise_ceiling: float = 3.0  # in the target's deviations, as are the next two
    distance_ceiling: float = 1.3  # far from the rows, a prediction is about as good as the mean
    disagreement_ceiling: float = 2.0  # or worse, if the networks swing wildly there
    width_prior_rows: float = 10  # a quantile that rests on fewer rows leans on Student's
    horizon_growth: float = 2.0  # a random walk's variance triples over as long as the rows last
    min_curve_parameters: float = 1.5  # even a mean is uncertain
    max_log_deviation: float = 3.0  # in the target's own, for one that is fitted as a logarithm,
    min_relative_deviation: float = 0.05  # unless that is less than this share of the prediction
    blanking_rows: int = 200  # enough for the 95% quantile of what a blank changes
    blanked_inputs: int = 32  # each costs a pass of the blend
    blank_prior_rows: float = 3.0  # held-out rows with the blank soon outweigh that estimate

    # Widening away from the rows. Distances are in deviations of the inputs together.
    distance_features: int = 20  # the most influential: in more, all rows are equally far apart
    min_stretch: float = 0.15  # of the typical input's: one that seems idle may matter elsewhere
    min_spread: float = 0.3  # of a feature, or a rare category would be very far from the rest
    max_inner_widening: float = 0.15  # of the variance among the rows: more costs likelihood
    onset: float = 0.1
    far_disagreement: float = 1.5  # networks that share their rows also share some of their error
    prior_slope: float = 2.4  # × the root of the held-out RMSE: typical of real tables
    min_prior_variance: float = 1e-4  # an exact fit among the rows promises little beyond them
    prior_weight: float = 0.6


_NORMAL = RecipeConfig()
CONFIGS = {
    "low": replace(
        _NORMAL,
        left_out=frozenset({"deep", "plain"}),
        work=0.55,
        enough_test_rows=150,
        max_search_rows=20_000,
        log_pilot_rows=60,
        kernel_numbers=2_000,
        kernel_machines=2,
        hidden=(32, 32),
        wide_network_rows=0,
        survivors=2,
        networks=4,
        weights=100_000,
        noise_rounds=2,
        distilled_rows=4_000,
        distilled_epochs=150,
    ),
    "normal": _NORMAL,
    "high": replace(
        _NORMAL,
        work=3.0,
        folds=(10, 10),
        enough_test_rows=10_000,
        max_search_rows=200_000,
        kernel_numbers=12_000,
        kernel_machines=8,
        hidden=(64, 64, 64),
        wide_network_rows=0,
        min_rows_to_eliminate=300,
        survivors=5,
        networks=40,
        weights=1_000_000,
    ),
}
