"""Real crawls of a small site on loopback."""

import os
import subprocess
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.utils.request import RequestFingerprinter

import bitsieve as bs
from bitsieve.scrapy import DupeFilter

PAGES = 60
SPIDER = """
import scrapy

class Site(scrapy.Spider):
    name = "site"
    start_urls = [{url!r}]
    custom_settings = dict(
        DUPEFILTER_CLASS="bitsieve.scrapy.DupeFilter",
        TELNETCONSOLE_ENABLED=False,
        REMOTE_CONTROL_ENABLED=False,
        HTTPPROXY_ENABLED=False,
        LOG_LEVEL="WARNING",
    )

    def parse(self, response):
        yield from response.follow_all(css="a")
"""


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.fetched.append(self.path)
        if self.path == "/":
            self.server.start_together.wait(120)
        number = int(self.path[1:] or 0)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        for link in (number + 1, number * 7, number + 20):
            self.wfile.write(b'<a href="/%d">link</a>' % (link % PAGES))


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def crawl(site, folder, processes):
    """How often each page was fetched."""
    site.fetched = []
    site.start_together = threading.Barrier(processes)
    (folder / "spider.py").write_text(SPIDER.format(url=f"http://127.0.0.1:{site.server_port}/"))
    command = [sys.executable, "-m", "scrapy", "runspider", "spider.py"]
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    crawlers = [subprocess.Popen(command, cwd=folder, env=env) for _ in range(processes)]
    assert [crawler.wait() for crawler in crawlers] == [0] * processes
    return Counter(site.fetched)


def test_two_crawls_fetch_no_page_twice_and_a_restart_none_again(site, tmp_path):
    # Scrapy never filters the start URLs.
    assert crawl(site, tmp_path, 2) == {"/": 2, **{f"/{i}": 1 for i in range(PAGES)}}
    assert crawl(site, tmp_path, 1) == {"/": 1}
    info = bs.info(tmp_path / "site.seen.bloom")
    assert (info.state, info.count) == ("sealed", PAGES)


def opened(**settings):
    crawler = Crawler(Spider, {f"BITSIEVE_{name.upper()}": settings[name] for name in settings})
    crawler.request_fingerprinter = RequestFingerprinter()
    dupes = DupeFilter.from_crawler(crawler)
    dupes.open()
    return dupes


def test_settings_shape_a_new_file_and_must_fit_an_old_one(tmp_path):
    path = tmp_path / "state/seen"
    opened(path=str(path), capacity="1e3", fpp="1e-4").close("finished")
    opened(path=path).close("finished")
    assert (bs.info(path).capacity, bs.info(path).fpp) == (1000, 1e-4)
    with pytest.raises(ValueError, match="capacity"):
        opened(path=path, capacity=5)


def test_a_full_filter_is_reported(tmp_path, caplog):
    dupes = opened(path=tmp_path / "seen", capacity=10)
    assert not any(dupes.request_seen(Request(f"http://a.test/{i}")) for i in range(100))
    dupes.close("finished")
    assert "past its capacity" in caplog.text
