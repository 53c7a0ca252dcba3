"""How long the command takes to answer, beside the imports that it can't avoid. The best of several runs.

python benchmarks/startup.py [PHOTO]
"""

import subprocess
import sys
import time

from matplotlib.cbook import get_sample_data

RUNS = 3


def seconds(*arguments):
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - started)
    return min(times)


if __name__ == "__main__":
    photo = sys.argv[1] if len(sys.argv) > 1 else get_sample_data("grace_hopper.jpg", asfileobj=False)
    imports, scan = seconds("-c", "import torch, timm"), seconds("-m", "evenface", "scan", photo)
    print(f"import torch, timm  {imports:.2f} s")
    print(f"scan of one photo   {scan:.2f} s: {scan - imports:+.2f} s, {scan / imports:.2f} times the imports")
    print(f"--help              {seconds('-m', 'evenface', '--help'):.2f} s")
