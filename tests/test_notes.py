import logging

from glassnet.notes import Note, log_warnings, setting, warning, worded_for_command_line

ADVISED = warning("It drifts.").advising(" Fit with {}.", "time=True", "--time row")


def test_advice_is_in_the_readers_own_terms():
    assert (str(ADVISED), setting("max_weights", 9)) == (
        "It drifts. Fit with time=True.",
        "max_weights=9",
    )
    with worded_for_command_line():
        assert str(ADVISED) == "It drifts. Fit with --time row."
        assert setting("max_weights", 9) == "--max-weights 9"
    assert ADVISED.text == "It drifts."


def test_only_warnings_are_logged(caplog):
    log_warnings([Note("All is well."), ADVISED])
    assert caplog.record_tuples == [("glassnet", logging.WARNING, str(ADVISED))]
