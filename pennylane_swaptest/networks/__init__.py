"""SWAP-test networks: the torch layer, the estimators, training and running on a device."""
