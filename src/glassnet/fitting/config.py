"""Every tuning constant of the recipe, by effort."""

from dataclasses import dataclass, field, replace

Widths = tuple[int, ...]


@dataclass(frozen=True)
class ProcessConfig:
    """The Gaussian process. Spreads are the standard deviations of logarithms, in its prior."""

    max_rows: tuple[int, int] = (4_000, 1_000)  # for numbers and classes: on more, networks win
    max_features: int = 128  # each unit has two weights for each
    kernel_rows: int = 200  # that choose the kernel: each evaluation costs their cube
    evaluations: int = 12  # of the marginal likelihood: on noisy rows, more change little
    max_extension: int = 3  # precise rows get up to this many times more,
    min_gain: float = 0.01  # while three evaluations add this much log-likelihood for each value
    narrowing: float = 25.0  # so the narrow Gaussian's lengths are a fifth of the broad one's
    length_spread: float = 0.5  # free lengths overfit a small table
    variance_spread: float = 3.0
    usual_log_variances: tuple[float, float, float] = (0.0, -2.0, -2.0)  # broad, narrow, noise
    min_noise_variance: float = 1e-7  # any less, and the equations lose all their digits
    max_units: int = 512
    units_a_row: float = 1.5
    broad_share: float = 0.3  # of the units: a smooth surface needs few
    center_concentration: float = 5.0  # how near a centre lies to its own row, of three
    unexplained_share: float = 0.1  # of the variance that the centres miss, counted as noise
    jitter_share: float = 0.003  # of the noise: with less, huge weights cancel, and float32 fails
    logit_slope: float = 6.0  # from a class's least-squares score to a first guess at its logit


@dataclass(frozen=True)
class RecipeConfig:
    """The defaults are those of normal effort. Work is counted, never timed, so results repeat."""

    # Logarithms and limits
    log_min_rows: int = 12
    max_log_columns: int = 100  # a pilot on more would learn too little to choose by
    log_pilot_rows: int = 200
    log_pilot_evaluations: int = 12
    log_noise_bands: int = 4  # of the predictions, each with a noise level of its own
    log_input_margin: float = 0.05  # of log-likelihood a row, to overrule the inputs' own skew
    log_target_gain: float = 0.35  # the same, for predicting a median in place of the mean
    log_gain_a_standard_error: float = 0.1  # and more, as far as the squared error rises
    near_zero: float = 0.05  # of a target's greatest value. If none is negative,
    crowded_share: float = 0.15  # and this share of them is that near, 0 is taken as a limit

    # Principal components
    component_rows: int = 500  # enough to find the leading ones
    min_curve_targets: int = 12  # fewer are cheap enough to fit one by one,
    max_separate_targets: int = 50  # and more are too costly, however little they have in common
    curve_correlation: float = 0.6  # of a target with its likest, from which they share networks
    min_collinear_features: int = 10
    min_redundancy: float = 0.85  # of the variance, in a quarter of the components
    input_components: int = 16  # whitened: further ones are mostly noise

    # Splits
    folds: int = 5
    small_table_rows: int = 100  # below this, a fifth of the rows would be missed in training,
    small_table_folds: int = 10  # so there are more folds
    min_rows_to_split: int = 6  # with fewer, a held-out error says nothing
    max_truth_table_inputs: int = 6  # a larger one has rows to spare
    truth_table_repeats: int = 3  # so has one that lists each combination this often
    enough_test_rows: int = 2_000  # further folds would cost more than they tell
    max_search_rows: int = 50_000  # a sample of this size ranks the candidates as all rows would
    max_extreme_share: float = 0.05  # of the rows, never held out because they end an input's range
    forward_folds: int = 4  # under `time`: more would make each look only a short way ahead
    first_training_share: float = 1 / 3  # of the rows: on fewer, the fit is not like the final one
    cross_fitting_parts: int = 5

    # Candidates: each one's hidden layers, or None to leave it out. candidates.py builds them.
    tiny_tanh: Widths | None = (3,)
    shallow_tanh: Widths | None = (20,)
    deep_tanh: Widths | None = (12, 12)
    greedy_sin: Widths | None = (20,)
    unscreened_tanh: Widths | None = (12,)
    smooth_silu: Widths | None = (64, 64, 16)  # of a wider last layer, most units add nothing
    detailed_relu: Widths | None = (64, 48, 16)
    component_tanh: Widths | None = (4,)
    narrow_tanh: tuple[Widths, ...] = ((4,), (6, 6))  # smooth, where a Gaussian process cannot be
    monotonic_tanh: Widths | None = (48, 48)
    distilled_silu: Widths | None = (96, 96)
    gaussian_process: bool = True
    process: ProcessConfig = field(default_factory=ProcessConfig)
    small_table_width: int = 48  # of Adam's layers: a quarter quicker, and as good
    full_width_rows: int = 800  # until there are this many rows
    units_an_output: int = 4  # so many outputs widen a narrow layer, as far as the first's width
    tiny_tanh_rows: int = 150  # so few that a very small network may be all that they support
    tiny_tanh_iterations: int = 200
    greedy_inputs: int = 3  # with more, placed units seldom win, so their work falls in proportion
    screened_inputs: int = 12  # the most that a second-order solver can well afford
    deskew: bool = True  # deep networks learn more from skewed inputs once those are spread out
    adam_copies: int = 2  # networks a fold: Adam's differ so much that one misjudges their mean
    interpolator_units: int = 8  # at least, for a table too small to split
    interpolator_penalty: tuple[float, float] = (1e-5, 1e-3)  # numbers, classes: only to smooth

    # The work on one network
    work: float = 1.0
    work_exponent: float = 0.55  # it grows about as the root of the rows: more rows, fewer epochs
    min_work: float = 0.4  # small tables are cheap, so they get at least this share of 1,000 rows'
    second_order_products: float = 1.6e9  # multiply-adds at 1,000 rows: about a tenth of a second
    second_order_iterations: tuple[int, int] = (50, 2_000)  # with fewer, the evidence is unsettled
    max_second_order_weights: int = 320  # an iteration costs their square, and then their cube
    max_requested_second_order_weights: int = 600  # the same, when the caller names the solver
    min_units: int = 4  # a layer narrowed below this is not worth training
    patience: int = 5  # a full-batch solver has converged after this many iterations
    tol: float = 1e-5  # that each gain less than this share of the loss
    full_batch_iterations: tuple[int, int] = (100, 1_000)  # of rprop and lbfgs
    descent_rows: int = 72_000  # that Adam meets in all, at 1,000 rows
    epoch_factors: tuple[int, int] = (2, 8)  # sgd needs more than Adam, and rprop and lbfgs too
    max_epochs: int = 300  # more only memorises a small table
    batch_doubling_rows: tuple[int, ...] = (2_000, 5_000, 30_000)  # large batches run faster
    learning_rate: float = 0.02  # high, as a cosine schedule with a warm-up allows
    careful_learning_rate: float = 0.01  # for sgd, and for fine detail, which large steps blur
    warm_up: float = 0.05
    momentum: float = 0.9
    beta2: float = 0.99  # runs are too short for Adam's usual 0.999
    weight_decay: float = 0.1  # AdamW's only regularisation
    l2_penalties: tuple[float, ...] = (1, 0.02, 0)  # ÷ rows, for solvers with none of their own
    max_bayes_linear_products: int = 500_000  # a larger linear model is cheaper by lbfgs

    # Fourier features. Frequencies are in radians for a standard deviation of the input.
    smooth_frequencies: tuple[float, ...] = (1.0, 2.2, 5.0)
    detailed_frequencies: tuple[float, ...] = (1.5, 4.0, 9.0, 20.0, 45.0)
    weigh_by_periodogram: bool = True  # detailed ones count only where a smooth pilot fit errs
    gaps_a_wave: float = 2.5  # a wave that spans fewer gaps in the data can swing between them
    max_hat_levels: int = 30  # an input with more has gaps small enough for most of the waves
    max_fourier_features: int = 96  # more would outweigh the hidden layers
    max_feature_values: int = 100_000_000  # rows × features in memory for one network
    min_weights_for_fourier: int = 20_000  # under a tighter cap, only distilled networks take them
    pilot_hidden: Widths = (16, 16)  # small and brief, so that it leaves the detail unfitted
    pilot_epochs: int = 30
    pilot_rows: int = 10_000

    # Screening and initialization
    screening_rows: int = 2_000  # enough to find every input that a small network could use
    screening_degree: int = 4  # of the polynomials: finds bends and bumps, and few false ones
    screening_terms: int = 60
    screening_paired_inputs: int = 400  # products of two cost the square of this
    initialization_rows: int = 1_000  # enough to place a few dozen units
    output_weight_scale: float = 0.1  # so that a network starts near the targets' mean
    greedy_slopes: tuple[float, float] = (0.5, 50)  # for a standard deviation of the inputs
    greedy_pool: int = 500  # random units to pick among

    # Search
    min_rows_to_eliminate: int = 50  # fewer held-out rows would drop good candidates by chance
    survivors: int = 3  # besides the simple candidates; the first rung keeps one more
    min_surviving_weight: float = 0.1  # in the blend: a lighter candidate is not worth its folds
    huber_medians: float = 2.0  # Huber's 1.345 deviations, in median absolute residuals
    huber_outlier_deltas: float = 10.0  # residuals past this are faults, and count no further

    # Selection and refit
    networks: int = 12  # in the model, unless the caller says: more gain little
    weights: int = 200_000  # likewise, to keep the file near 2 MB
    min_blend_weight: float = 0.04  # a smaller one is not worth storing a network for
    blend_prior_rows: float = 300  # held-out rows at which stacking and its prior count alike
    blend_prior_standard_errors: float = 3.0  # behind the best, at which that prior fades
    answer_bound: float = 2.5  # × the largest scaled target: most of a range beyond the data
    prefer_simple: bool = True  # shrink the blend towards a simple candidate that does as well
    trend_standard_errors: float = 2.0  # more to prove, against a line that foretold a far row
    scale_temperature: bool = True  # networks are overconfident of their classes
    max_blend_sharpening: float = 2.0  # but the mean of several is too hesitant,
    unscored_sharpening: float = 1.15  # and more so with more networks than a fold had
    interpolator_networks: int = 5
    close_fit: tuple[float, float] = (0.01, 0.1)  # a share of the variance, or a log loss
    warm_start: bool = True  # the final networks go on from the folds' networks,
    refit_tol_factor: float = 30  # so the full-batch solvers can stop sooner,
    refit_descent_share: tuple[float, float] = (0.45, 2.5)  # and Adam needs this share of epochs
    precise_loss: float = 0.02  # of the variance: below it, that share grows, as more is to be had
    refit_gain_exponent: float = 0.15  # the squared error falls as this power of that share
    stuck_loss_factor: float = 2.0  # a network whose loss is this far behind is left out

    # Small models
    distilled_weights: tuple[int, int] = (100, 20_000)  # the caps under which a teacher helps
    distilled_rows: int = 20_000
    distilled_epochs: int = 180  # a small network is slow to settle
    distilled_own_share: float = 0.75  # of those rows, the table's own
    distilled_learning_rate: float = 0.008  # with more, it swings wildly beyond the rows
    distilled_weight_decay: float = 0.005  # little, since a teacher's labels have no noise
    distilled_frequencies: tuple[float, ...] = (1.5, 4.0, 9.0, 20.0)
    distilled_fourier_features: int = 24
    weights_a_fourier_feature: int = 40  # so a tighter cap leaves most of its weights to the units
    distilled_neighbours: int = 20
    distilled_pool: int = 2_000  # rows among which those are found
    cap_growth: tuple[float, float] = (1.3, 2.5)  # from one try to the next, for `max_error`
    hopeless_error_factor: float = 3.0  # if the whole blend misses by this, no small model is tried

    # Holdouts of whole clusters, specimens and later rows
    holdout_candidates: int = 2  # the weightiest of the blend stand in for it,
    holdout_work: float = 0.2  # with this share of their epochs, to keep the cost near a tenth
    holdout_min_epochs: tuple[int, int] = (15, 40)  # Adam, others: bayes adapts only after 30
    clusters: int = 8  # each is one trial of extrapolation, and they differ widely
    cluster_folds: int = 4
    max_cluster_rows: int = 5_000
    specimen_folds: int = 4
    drift_origins: tuple[float, ...] = (0.33, 0.5)  # shares of the file: early, to look far ahead
    drift_correlation: float = 0.15  # of neighbours' residuals: less does no harm,
    drift_standard_errors: float = 4.0  # and shuffled rows never come this far from 0

    # Calibration
    calibration_rows: int = 4_000
    noise_inputs: int = 8  # the most influential ones: more would fit chance
    noise_min_rows: int = 40  # for the noise to be told apart from place to place
    noise_max_targets: int = 10
    noise_folds: int = 4
    noise_units: int = 4
    noise_rounds: int = 8  # of Fisher scoring
    noise_ceiling: float = 3.0  # in the target's deviations, as are the next two
    distance_ceiling: float = 1.3  # far from the rows, a prediction is about as good as the mean
    disagreement_ceiling: float = 2.0  # or worse, if the networks swing wildly there
    width_prior_rows: float = 10  # a quantile that rests on fewer rows leans on Student's
    horizon_growth: float = 2.0  # a random walk's variance triples over as long as the rows last
    curve_margin: float = 1.3  # the curve's error is uneven, and only its mean is known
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
    radius_factors: tuple[float, ...] = (0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3)
    max_inner_widening: float = 0.15  # of the variance among the rows: more costs likelihood
    onset: float = 0.1
    far_disagreement: float = 1.5  # networks that share their rows also share some of their error
    slope_range: tuple[float, float] = (0.02, 10)
    prior_slope: float = 2.4  # × the root of the held-out RMSE: typical of real tables
    min_prior_variance: float = 1e-4  # an exact fit among the rows promises little beyond them
    prior_weight: float = 0.6

    # Diagnostics
    min_real_gain: float = 0.02  # of the loss: less is not worth claiming
    notable_error_ratio: float = 1.25  # the holdouts' brief networks alone can explain less
    dominant_share: float = 0.02  # so few rows should not hold half of the error
    suspect_deviations: float = 5.0  # normal noise gets this far once in two million rows
    min_suspect_error: float = 0.05  # of the target's deviation: less harms nobody
    suspect_probability: float = 0.001  # of a row's own class


_NORMAL = RecipeConfig()
CONFIGS = {
    "low": replace(
        _NORMAL,
        work=0.3,
        small_table_folds=5,
        enough_test_rows=150,
        max_search_rows=20_000,
        shallow_tanh=(10,),
        deep_tanh=None,
        unscreened_tanh=None,
        narrow_tanh=((4,),),
        monotonic_tanh=(24, 24),
        smooth_silu=(32, 32),
        detailed_relu=None,
        adam_copies=1,
        survivors=1,
        networks=4,
        weights=100_000,
        noise_rounds=3,
        log_pilot_rows=100,
        process=ProcessConfig(kernel_rows=150, evaluations=10, max_units=192),
        distilled_rows=4_000,
        distilled_epochs=150,
    ),
    "normal": _NORMAL,
    "high": replace(
        _NORMAL,
        work=3.0,
        folds=10,
        small_table_folds=20,
        enough_test_rows=10_000,
        max_search_rows=200_000,
        smooth_silu=(64, 64, 64),
        detailed_relu=(64, 64, 64),
        full_width_rows=0,
        min_rows_to_eliminate=300,
        survivors=5,
        min_surviving_weight=0.04,
        networks=40,
        weights=1_000_000,
        process=ProcessConfig(kernel_rows=500, evaluations=16, max_units=1_024),
    ),
}
