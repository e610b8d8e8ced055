"""Extremes, moments, norms and scans."""
