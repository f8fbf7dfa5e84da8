"""The inside of the `cnn` classifier. These modules import PyTorch, so import them late."""
