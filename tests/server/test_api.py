import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest
from helpers.serving import serving, wait_until

import evenface
from evenface.model.model import Model

FORM_START = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.jpg"\r\n\r\n'


@pytest.fixture(scope="module")
def client(keen_model):
    with serving(keen_model, max_upload_mb=1) as running:
        yield running


@pytest.fixture
def uploads(tmp_path, monkeypatch):
    """The folder that the server's temporary files go to."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def post(client, path, name=None, **options):
    return client.post("/v1/scan", files={"file": (name or path.name, path.read_bytes())}, **options)


@contextmanager
def unfinished_upload(client, length_header):
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) as connection:
        head = "POST /v1/scan HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\n"
        connection.sendall(f"{head}{length_header}\r\n\r\n".encode())
        yield connection


def test_it_answers_as_scan_does_and_keeps_no_upload(client, keen_model, samples, uploads):
    files = sorted(samples.iterdir()) * 2
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda file: post(client, file).json(), files))
    for file, answer, result in zip(files, answers, evenface.scan(files, model=keen_model), strict=True):
        expected = result.to_dict() | {"path": file.name}
        assert list(answer) == list(expected)
        assert [face["box"] for face in answer.pop("faces")] == [face["box"] for face in expected.pop("faces")]
        assert answer.pop("warnings") == expected.pop("warnings")
        assert answer == pytest.approx(expected, abs=0.01)
    assert not list(uploads.iterdir())


def test_a_file_name_is_only_text(client, samples, uploads):
    name = "../<img src=x>.png"
    assert post(client, samples / "genuine.png", name).json()["path"] == name
    reports = client.post("/v1/report", files={"file": (name, b"junk")}).json()["reports"]
    assert list(reports) == ["0.001", "0.01", "0.05"]
    assert "../&lt;img src=x&gt;.png" in reports["0.01"]


def test_the_rate_can_be_chosen(client, samples):
    photo = samples / "genuine.png"
    assert post(client, photo, params={"false_alarm_rate": 0.99}).json()["verdict"] == "suspect"
    assert post(client, photo, data={"false_alarm_rate": "0.05"}).json()["false_alarm_rate"] == 0.05
    for wrong in ("0.0001", "0", "nan", "one"):
        assert post(client, photo, data={"false_alarm_rate": wrong}).status_code == 422


def test_it_takes_no_path(client, samples):
    path = str(samples / "genuine.png")
    for request in ({"data": {"file": path}}, {"json": {"path": path}}, {"params": {"file": path}}):
        assert client.post("/v1/scan", **request).status_code == 422
    assert client.post("/v1/scan", content=b"?", headers={"content-type": "multipart/form-data"}).status_code == 400


def test_it_answers_only_its_own_names_and_pages(client, samples):
    for host, status in {
        "localhost:1": 200,
        "[::1]:1": 200,
        "other.test": 400,
        "localhost.test": 400,
        "[": 400,
    }.items():
        assert client.get("/healthz", headers={"host": host}).status_code == status
    for origin, status in {str(client.base_url).rstrip("/"): 200, "http://other.test": 403, "null": 403}.items():
        assert post(client, samples / "broken.jpg", headers={"origin": origin}).status_code == status


def test_a_token_guards_scans_and_metrics(keen_model, samples):
    with serving(keen_model, token="a-long-secret") as client:
        for given, status in {"": 401, "Bearer wrong": 401, "Bearer a-long-secret": 200}.items():
            assert post(client, samples / "broken.jpg", headers={"authorization": given}).status_code == status
            assert client.get("/metrics", headers={"authorization": given}).status_code == status
        assert client.get("/healthz").status_code == 200
        assert "a-long-secret" not in client.get("/").text


def test_serve_refuses_unsafe_settings_before_it_listens(cli, monkeypatch):
    monkeypatch.delenv("EVENFACE_TOKEN", raising=False)
    monkeypatch.setattr("evenface.server.listening.listen", lambda _: pytest.fail("it went on to listen"))
    for arguments in (["--host", "0.0.0.0"], ["--host", ""], ["--token", "abc"]):
        run = cli("serve", *arguments)
        assert run.status == 2 and "token" in run.err


def test_a_port_in_use_is_a_plain_error(cli, client, keen_model):
    run = cli("serve", "--port", client.base_url.port, "--model", keen_model)
    assert run.status == 1 and "--port" in run.err


def test_the_size_limit_acts_before_the_upload_ends(client, uploads):
    with unfinished_upload(client, "Content-Length: 2000000") as connection:
        assert b" 413 " in connection.recv(100)
    with unfinished_upload(client, "Transfer-Encoding: chunked") as connection:
        body = FORM_START + bytes(1_100_000)
        connection.sendall(b"%x\r\n%s\r\n" % (len(body), body))
        assert b" 413 " in connection.recv(100)
    assert client.post("/v1/scan", files={"file": ("a.jpg", bytes(1_000_000))}).status_code == 200
    assert not list(uploads.iterdir())


def test_a_client_that_sends_everything_first_still_hears_the_refusal(client):
    with unfinished_upload(client, "Connection: close\r\nContent-Length: 30000000") as connection:
        connection.sendall(bytes(30_000_000))
        assert b" 413 " in connection.recv(100)


def test_stalled_and_abandoned_uploads_give_up_their_place(keen_model, samples, uploads):
    with serving(keen_model, queue=1, stall_seconds=1) as client:
        with unfinished_upload(client, "Content-Length: 9000") as connection:
            assert b" 408 " in connection.recv(100)
        with unfinished_upload(client, "Content-Length: 9000") as connection:
            connection.sendall(FORM_START)
        wait_until(lambda: 'code="499"} 1' in client.get("/metrics").text)
        assert post(client, samples / "broken.jpg").status_code == 200
    assert not list(uploads.iterdir())


def test_during_a_long_scan_health_answers_and_a_full_queue_says_503(keen_model, samples):
    model, busy, release = Model.open(keen_model), Event(), Event()

    def held(crops):
        busy.set()
        release.wait(60)
        return Model.score(model, crops)

    model.score = held
    with serving(model, queue=1) as client, ThreadPoolExecutor(1) as pool:
        first = pool.submit(post, client, samples / "forged.png")
        assert busy.wait(60)
        health, second = client.get("/healthz"), post(client, samples / "genuine.png")
        release.set()
        assert (health.status_code, second.status_code, second.headers["retry-after"]) == (200, 503, "5")
        assert first.result().json()["verdict"] == "suspect"
        lines = client.get("/metrics").text.splitlines()
    for line in (
        'scans_total{verdict="suspect"} 1',
        'scans_total{verdict="no_sign"} 0',
        'refusals_total{code="503"} 1',
        'scan_seconds_bucket{le="+Inf"} 1',
        "scan_seconds_count 1",
        "queue_length 0",
    ):
        assert f"evenface_{line}" in lines


def test_the_api_is_described(client, samples):
    schema = client.get("/openapi.json").json()
    assert "multipart/form-data" in schema["paths"]["/v1/scan"]["post"]["requestBody"]["content"]
    assert list(schema["components"]["schemas"]["Record"]["properties"]) == list(
        post(client, samples / "broken.jpg").json()
    )
    page = client.get("/docs").text
    assert "POST /v1/scan" in page and "<script" not in page
