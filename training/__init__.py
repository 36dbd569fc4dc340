"""Training the network in `blurfit.estimation.edge_network`: python -m training [ROOT]."""
