"""What every other package needs: errors, settings, progress, limits, safe files and parallel work."""
