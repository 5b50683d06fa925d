"""From blocks of samples to passes, with no I/O."""
