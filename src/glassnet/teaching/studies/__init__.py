"""Five studies of training, run from many seeds on the sine and XOR."""
