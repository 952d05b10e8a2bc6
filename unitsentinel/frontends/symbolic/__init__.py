"""Ways to describe a computation. Each lowers to a graph through the builder."""
