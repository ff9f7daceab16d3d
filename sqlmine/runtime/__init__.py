"""What every step of a run needs: memory, threads, scratch files, progress and kernels."""
