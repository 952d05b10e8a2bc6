"""The policy, and the checks that hold each prediction to it."""
