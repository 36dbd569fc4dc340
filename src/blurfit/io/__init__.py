"""Reading and writing images and result files."""
