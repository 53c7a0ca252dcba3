"""What every folder needs: errors, safe writes, progress and worker pools."""
