"""Five studies of training, a module each, run from many seeds on the sine and XOR."""
