"""The server under load on loopback: right answers, no files left, flat memory, and throughput against `scan`.

    python benchmarks/server_load.py [--model FILE] [--requests 500] [--concurrency 16] [--queue 32]

Of the requests, 80 % are photos, 4 % videos and 8 % broken files; 4 % are abandoned in mid-upload and 4 % after it.
`scan` gets the files that were answered, with its model already loaded.
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from _server import running_server
from PIL import Image

import evenface
from evenface.scanning.sample import sample_pair

MIX = {"photo": 80, "video": 4, "broken": 8, "cut off": 4, "left": 4}


def make_files(folder):
    pictures = [Image.fromarray(pixels) for pixels in sample_pair().values()]
    photos = [folder / f"{number}.jpg" for number in range(8)]
    for number, path in enumerate(photos):
        pictures[number % 2].rotate(2 * number).save(path, quality=60 + 5 * number)
    pictures[0].save(folder / "clip.webp", append_images=[pictures[1].rotate(turn) for turn in range(7)])
    (folder / "text.jpg").write_text("not a picture")
    (folder / "short.jpg").write_bytes(photos[0].read_bytes()[:300])
    others = {"video": [folder / "clip.webp"], "broken": [folder / "text.jpg", folder / "short.jpg"]}
    return dict.fromkeys(MIX, photos) | others


def send(port, kind, path):
    """The HTTP status and the answer, or (None, None) for a request that was abandoned."""
    start = f'--cut-here\r\nContent-Disposition: form-data; name="file"; filename="{path.name}"\r\n\r\n'
    body = start.encode() + path.read_bytes() + b"\r\n--cut-here--\r\n"
    headers = {"Content-Type": "multipart/form-data; boundary=cut-here", "Content-Length": len(body)}
    with closing(HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        connection.request("POST", "/v1/scan", body[: len(body) // 2] if kind == "cut off" else body, headers)
        if kind in ("cut off", "left"):
            return None, None
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def is_idle(port):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/metrics")
        return b"evenface_queue_length 0" in connection.getresponse().read()


def megabytes(process):
    server = psutil.Process(process.pid)
    return round(sum(part.memory_info().rss for part in [server, *server.children(recursive=True)]) / 1e6)


def is_right(answer, result):
    same_status = (answer["path"], answer["status"]) == (Path(result.path).name, result.status)
    return same_status and abs((answer["score"] or 0) - (result.score or 0)) <= 0.01


def main(arguments, folder):
    files, rng = make_files(folder), random.Random(0)
    requests = [(kind, rng.choice(files[kind])) for kind in rng.choices([*MIX], MIX.values(), k=arguments.requests)]
    warm_up = [("photo", path) for path in files["photo"] * 2] + [("video", files["video"][0])]
    (uploads := folder / "uploads").mkdir()
    options = ["--queue", arguments.queue, *(["--model", arguments.model] if arguments.model else [])]
    answers, memory = [], []
    with (
        running_server(*options, TMPDIR=str(uploads)) as (process, port),
        ThreadPoolExecutor(arguments.concurrency) as clients,
    ):
        list(clients.map(lambda request: send(port, *request), warm_up))
        before, started = set(uploads.rglob("*")), time.perf_counter()
        for answer in clients.map(lambda request: send(port, *request), requests):
            answers.append(answer)
            if len(answers) % max(1, len(requests) // 5) == 0:
                memory.append(megabytes(process))
        server_seconds = time.perf_counter() - started
        while not is_idle(port) and time.perf_counter() < started + server_seconds + 60:
            time.sleep(0.1)
        left_behind = set(uploads.rglob("*")) - before

    answered = [(path, answer) for (_, path), (status, answer) in zip(requests, answers, strict=True) if status == 200]
    model = evenface.load(arguments.model)
    model.scan([path for _, path in warm_up])
    started = time.perf_counter()
    results = model.scan([path for path, _ in answered])
    scan_seconds = time.perf_counter() - started

    statuses = Counter(status or "abandoned" for status, _ in answers)
    wrong = sum(not is_right(answer, result) for (_, answer), result in zip(answered, results, strict=True))
    wrong += sum(count for status, count in statuses.items() if status not in (200, 503, "abandoned"))
    print(f"Answers: {dict(statuses)}; wrong: {wrong}; temporary files left: {len(left_behind)}")
    print(f"The server's memory after each fifth, with its workers: {memory} MB")
    print(f"Files a second: server {len(answered) / server_seconds:.1f}, scan {len(answered) / scan_seconds:.1f}")
    print(f"The server reaches {scan_seconds / server_seconds:.0%} of scan's throughput")
    return bool(wrong or left_behind)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model")
    parser.add_argument("--requests", type=int, default=500)
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--queue", type=int, default=32)
    with TemporaryDirectory() as scratch:
        sys.exit(main(parser.parse_args(), Path(scratch)))
