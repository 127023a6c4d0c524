"""People whose ratings bridge domains (Ramakrishnan et al. 2001): the risk, and a guard."""
