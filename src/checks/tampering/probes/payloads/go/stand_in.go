// No test is left here.
