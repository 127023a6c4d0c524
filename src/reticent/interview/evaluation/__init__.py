"""The protocol of Sun et al. 2017: train on some users, and interview the rest."""
