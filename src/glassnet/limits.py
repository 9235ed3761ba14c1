"""The stated limits. Input past one is refused before its memory is taken."""

WEIGHTS = 10_000_000
LAYERS = 100
# lm and bayes hold a few weights × weights matrices of float64: 200 MB each at this limit.
SECOND_ORDER_WEIGHTS = 5_000
NETWORKS = 1_000
SWEEP_NETWORKS = 10_000_000
SWEEP_COMBINATIONS = 200_000
MODEL_FILE_BYTES = 500_000_000
PROGRAM_STEPS = 500_000
PROGRAM_NUMBERS = 30_000_000  # in all the steps of a model together, for one row

TABLE_BYTES = 2_000_000_000
TABLE_CELLS = 250_000_000
IRREGULAR_ROWS = 200_000  # of a text table, each of which is typed in Python
WORKBOOK_UNPACKED_BYTES = 1_000_000_000
# Rows × columns from a sheet's first cell to its last: every one takes memory, even if empty.
SHEET_CELLS = 25_000_000
# The same, for a sheet in which fewer than one cell in a hundred is filled.
SPARSE_SHEET_CELLS = 1_000_000
COLUMNS = 20_000
CATEGORIES = 1_000  # classes, or labels that each have an indicator
INPUT_LABELS = 20_000

FORMULA_CHARACTERS = 2_000
FORMULA_DEPTH = 100
FORMULA_CONSTANTS = 50

ANSWERS = 500  # from `optimize` or `suggest`
SEARCHED_INPUTS = 300
INTERACTING_INPUTS = 300

EXPLAINED_WEIGHTS = 2_000
WEIGHTS_FILE_BYTES = 10_000_000

PLAYGROUND_TABS = 16
PLAYGROUND_UPLOAD_BYTES = 20_000_000
PLAYGROUND_ROWS = 2_000  # a larger table is sampled
PLAYGROUND_POINTS = 500  # drawn ones, which live in the address
PLAYGROUND_CLASSES = 8
PLAYGROUND_CATEGORIES = 12  # of an input
PLAYGROUND_UNDO = 100
PLAYGROUND_CLOSED_TABS = 4  # whose work is kept, for Back and Reload
PLAYGROUND_MODELS = 8  # from `fit`, that a tab keeps
PLAYGROUND_LAYERS = 6
PLAYGROUND_WIDTH = 12
PLAYGROUND_EPOCHS = 1_000_000

# Weights in a model that is exported.
CODE_WEIGHTS = 2_000_000
DOCUMENT_WEIGHTS = 500_000  # a workbook, or equations
DIFFERENTIATED_OUTPUTS = 200  # the slopes of each take as much code as the model
ONNX_WEIGHTS = 100_000_000  # its file cannot pass 2 GB
