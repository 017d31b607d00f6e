"""The PyTorch models. These files are copied beside exported weights, so they import only each other."""
