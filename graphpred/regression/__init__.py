"""Input kernels, sketches and ridge weights."""
