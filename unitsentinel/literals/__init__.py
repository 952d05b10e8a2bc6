"""Which bare numbers in a computation are conversions, such as the 3.6 in `kph / 3.6`."""
