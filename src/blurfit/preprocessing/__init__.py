"""From a user's array to planes with masks of missing, saturated and hot pixels."""
