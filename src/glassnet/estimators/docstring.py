"""Fill in the parts of the two estimators' docstrings that are the same for both."""

from inspect import cleandoc
from string import Template
from typing import TypeVar

_Estimator = TypeVar("_Estimator", bound=type)

_MODES = """\
With no training parameter it is *automatic*: it calls `glassnet.fit`, which chooses and blends
several networks, and X may hold NaN or be a data frame with text columns. Given any training
parameter, it trains *one network* as scikit-learn would, on finite numbers, dense or sparse.
Every parameter whose default is None is a training parameter, except `random_state`, a
classifier's `class_weight` and those of automatic mode. None means "not given", and one network
then takes the default that is stated below."""

_PARAMETERS = """\
hidden_layer_sizes : sequence of int or int, default (100,)
    The width of each hidden layer.
activation : {"relu", "tanh", "logistic", "identity", "silu", "sin"}, default "relu"
    The activation of the hidden layers. `lm` and `bayes` do best with a smooth one, such as tanh.
solver : {"adam", "sgd", "lbfgs", "rprop", "lm", "bayes"}, default "adam"
    How to train. `lm` is Levenberg-Marquardt, and `bayes` is `lm` with Bayesian regularisation.
    `lbfgs` has another line search than scikit-learn's, and so takes another path.
alpha : float, default 0.0001
    The strength of the L2 penalty, which is divided by the number of rows in a batch. `bayes`
    ignores it.
batch_size : int or "auto", default "auto"
    The rows in each step of `sgd` and `adam`. "auto" is 200, or all of them if there are fewer.
learning_rate : {"constant", "invscaling", "adaptive"}, default "constant"
    The schedule of `sgd`. "invscaling" divides the rate by (rows seen + 1) ** `power_t`.
    "adaptive" divides it by 5 whenever training would otherwise stop, down to 1e-6.
learning_rate_init : float, default 0.001
    The first learning rate of `sgd` and `adam`.
power_t : float, default 0.5
    The exponent of the "invscaling" schedule.
max_iter : int, default 200
    The most epochs or, for a full-batch solver, iterations. Reaching it gives a warning.
shuffle : bool, default True
    Whether `sgd` and `adam` take the rows in a new order each epoch. The order is not
    scikit-learn's.
random_state : int or RandomState, optional
    The seed of the starting weights, the held-out rows and the shuffling. In automatic mode None
    is the same as 0. For one network it draws from NumPy's global state.
tol : float, default 0.0001
    The least improvement of the loss, or of the validation score, that counts. For `rprop`, `lm`
    and `bayes` it is relative to the loss, unless `early_stopping` is on. `lbfgs` stops when no
    part of the gradient exceeds it.
verbose : bool, default False
    Whether to print each epoch's loss or, in automatic mode, the model's summary.
warm_start : bool, default False
    Whether `fit` goes on from the present weights. True selects one network. Unlike in
    scikit-learn the solver keeps its state, so many short fits equal one long fit, and on new
    data the count of epochs with no improvement starts again.
momentum : float, default 0.9
    The momentum of `sgd`, from 0 to 1.
nesterovs_momentum : bool, default True
    Whether that momentum is Nesterov's.
early_stopping : bool, default False
    Whether to hold out some rows, stop when their score stops improving, and keep the best
    weights. It works down to two rows, and with a class of one row. `lbfgs` ignores it.
validation_fraction : float, default 0.1
    The share of the rows that `early_stopping` holds out.
beta_1 : float, default 0.9
    The decay rate of `adam`'s mean of the gradient.
beta_2 : float, default 0.999
    The decay rate of `adam`'s mean of the squared gradient.
epsilon : float, default 1e-8
    What `adam` adds to its denominator, so that it never divides by 0.
n_iter_no_change : int, default 10
    Training stops after more than this many epochs in a row with no improvement of `tol`.
    `lbfgs` ignores it.
max_fun : int, default 15000
    A second limit on the iterations of `lbfgs`.
scale : bool, default True
    Whether to scale X, and a regressor's y, inside the model. For one network each column goes to
    mean 0 and deviation 1, but an input that is over 90% zeros is only divided by its largest
    size. `alpha`, `tol`, the learning rate and the losses then apply to the scaled problem,
    and the weights from a constant input start at 0.
effort : {"low", "normal", "high"}, default "normal"
    How much time automatic mode spends on accuracy. One network ignores it.
n_jobs : int, optional
    The number of cores that automatic mode uses: all by default. One network ignores it.
max_weights : int, optional
    The most weights in the whole model. Automatic mode only.
log : list of columns or False, optional
    The inputs and targets to take logarithms of, or False for none. By default they are chosen
    from the data. A column is a name, or a position in X. Automatic mode only.
monotonic : dict, optional
    For an input, 1 if the prediction never falls as it grows, or -1 if it never rises. Automatic
    mode only.
periods : dict, optional
    For an input or a target that wraps around, its period. Automatic mode only."""

_ATTRIBUTES = """\
model_ : Model
    The result, to print, save or export. Its `notes` name any column that was left out. When it
    is first read, a one-network regressor trains up to five more networks, for its error bars.
coefs_ : list of ndarray of shape (inputs, outputs)
    Each layer's weights, in the units of X and y. Predictions and further training use any change
    made by hand. Automatic mode has none: see `model_.networks`.
intercepts_ : list of ndarray of shape (outputs,)
    Each layer's biases, likewise.
n_layers_ : int
    The number of layers, counting the inputs. Automatic mode has none.
t_ : int
    The number of rows seen in training, over all epochs. Automatic mode has none.
loss_curve_ : list of float
    The loss of each epoch, for every solver; in automatic mode, of the longest run in the blend,
    or the final loss alone if the model needed no epochs, as a Gaussian process needs none.
    With several batches an epoch, the penalty's share is interpolated between the epoch's ends,
    so training can stop at another epoch than in scikit-learn.
loss_ : float
    The last entry of `loss_curve_`.
best_loss_ : float or None
    The lowest entry of `loss_curve_`, or None under `early_stopping`.
n_iter_ : int
    The number of entries that the last call added to `loss_curve_`.
validation_scores_ : list of float or None
    Under `early_stopping`, each epoch's R² or accuracy on the held-out rows.
best_validation_score_ : float or None
    The highest of those scores.
n_features_in_ : int
    The number of columns of X.
feature_names_in_ : ndarray of str
    The names of those columns, if X was a data frame whose names are all text.
n_outputs_ : int
    The number of output units.
out_activation_ : str
    The activation of the output layer."""

_NOTES = """\
float32 X makes `sgd` and `adam` train in float32, but weights and predictions are float64.
Sparse X is made dense. A loss that runs away raises a `DivergedError` that is also a
`ValueError`, and an earlier fit is kept. scikit-learn's private attributes do not exist.

The first call of `partial_fit` fixes the scaling, so give it a typical batch or pass
`scale=False`. When its data changes, "adaptive" returns to its first rate, and "invscaling"
counts every earlier call as being of the present size. After an automatic `fit`, it solves for
the last layer of each network in the blend, and no training parameter applies. What was learnt
before then counts as about 200 rows."""


def with_shared_docstring(estimator: _Estimator) -> _Estimator:
    """Replace $modes, $parameters, $attributes and $notes in a class's docstring."""
    if estimator.__doc__:  # python -OO drops docstrings
        estimator.__doc__ = Template(cleandoc(estimator.__doc__)).substitute(
            modes=_MODES, parameters=_PARAMETERS, attributes=_ATTRIBUTES, notes=_NOTES
        )
    return estimator
