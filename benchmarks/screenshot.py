"""Remake docs/images/page.png: the server's page on a forgery of the public-domain sample. Needs Chromium.

python benchmarks/screenshot.py [--model FILE] [--out FILE] [--width 1000]
"""

import argparse
import io
import sys
from pathlib import Path

from _server import running_server
from PIL import Image

from evenface.scanning.sample import sample_pair

ROOT = Path(__file__).parents[1]


def main(arguments):
    sys.path.append(str(ROOT / "tests"))
    from helpers.browser import browser_page

    Image.fromarray(sample_pair()["forged sample"]).save(forged := io.BytesIO(), "PNG")
    with (
        running_server(*(["--model", arguments.model] if arguments.model else [])) as (_, port),
        browser_page(viewport={"width": arguments.width, "height": 700}) as page,
    ):
        page.goto(f"http://127.0.0.1:{port}")
        upload = {"name": "forged-sample.png", "mimeType": "image/png", "buffer": forged.getvalue()}
        page.set_input_files("#files", upload)
        print(f"The page says: {page.inner_text('.verdict', timeout=300_000)}")
        card = page.locator("article").bounding_box()
        clip = {"x": 0, "y": 0, "width": arguments.width, "height": card["y"] + card["height"] + 16}
        page.screenshot(path=arguments.out, clip=clip, full_page=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model")
    parser.add_argument("--out", default=ROOT / "docs" / "images" / "page.png")
    parser.add_argument("--width", type=int, default=1000)
    main(parser.parse_args())
