"""Arithmetic on integers alone: fixed point, packed lanes and binary32."""
