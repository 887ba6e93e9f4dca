"""Figures. Each is a function that draws on the matplotlib axes that it is given."""
