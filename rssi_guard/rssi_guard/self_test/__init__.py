"""The self-test of real boards: a procedure that measures, and checks of its measurements."""
