"""Grasp checks, contact lists, batches and the fingertip fit."""
