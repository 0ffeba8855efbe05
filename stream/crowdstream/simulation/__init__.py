"""Simulated crowds with known truth and known attackers."""

from crowdstream.simulation.attacks import ATTACKS
from crowdstream.simulation.frames import Simulation, simulate

__all__ = ["ATTACKS", "Simulation", "simulate"]
