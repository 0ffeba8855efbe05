"""The figures that the two papers print."""

# Spurling, Hu, Zhan and Sheng, Tables I and II: (TP, FP, TN, FN) by (correction, method).
CONFUSION = {
    (False, "mv"): (24, 48, 37, 39),
    (False, "imv"): (34, 56, 44, 46),
    (False, "pmp"): (25, 53, 39, 48),
    (False, "wimv"): (74, 3, 97, 6),
    (False, "wpmp"): (75, 1, 99, 5),
    (True, "mv"): (45, 30, 55, 18),
    (True, "imv"): (60, 30, 70, 20),
    (True, "pmp"): (49, 35, 62, 23),
    (True, "wimv"): (79, 0, 100, 1),
    (True, "wpmp"): (78, 2, 98, 2),
}

# Khattak and Salleb-Aouissi, Table 1: accuracy on each data set, by (share of bad workers, method).
ACCURACY_SETS = ("Mushroom", "Chess", "Tic-Tac-Toe", "Breast Cancer", "Iris")
ACCURACY = {
    ("under 30%", "mv"): (0.9922, 0.9882, 0.9987, 0.9978, 1.0),
    ("under 30%", "glad, no gold"): (1.0, 1.0, 1.0, 1.0, 1.0),
    ("under 30%", "glad, clamped"): (1.0, 1.0, 1.0, 1.0, 1.0),
    ("under 30%", "elice"): (0.9998, 1.0, 1.0, 0.9996, 1.0),
    ("under 30%", "elice, clusters"): (0.9997, 1.0, 1.0, 1.0, 1.0),
    ("30 to 70%", "mv"): (0.3627, 0.3702, 0.3732, 0.4332, 0.3675),
    ("30 to 70%", "glad, no gold"): (0.5002, 0.5001, 0.2510, 0.5011, 0.2594),
    ("30 to 70%", "glad, clamped"): (0.5002, 0.5001, 0.2510, 0.5011, 0.5031),
    ("30 to 70%", "elice"): (0.9917, 0.9932, 0.9961, 0.9966, 0.9931),
    ("30 to 70%", "elice, clusters"): (0.9947, 0.9944, 0.9968, 0.9979, 0.9931),
    ("over 70%", "mv"): (0.0002, 0.0014, 0.0010, 0.0023, 0.0100),
    ("over 70%", "glad, no gold"): (0.0002, 0.0039, 0.0013, 0.0022, 0.0125),
    ("over 70%", "glad, clamped"): (0.0002, 0.0039, 0.0013, 0.0022, 0.0125),
    ("over 70%", "elice"): (0.5643, 0.5884, 0.5242, 0.5599, 0.5451),
    ("over 70%", "elice, clusters"): (0.7001, 0.6481, 0.6287, 0.6249, 0.5777),
}
