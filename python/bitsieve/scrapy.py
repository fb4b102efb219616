"""A duplicate filter that Scrapy processes share, and that outlives them.

DUPEFILTER_CLASS = "bitsieve.scrapy.DupeFilter"

Optional settings: BITSIEVE_PATH, BITSIEVE_CAPACITY, BITSIEVE_FPP, BITSIEVE_GROW, BITSIEVE_WINDOW.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from scrapy.dupefilters import RFPDupeFilter

from bitsieve import BloomFilter, Shape

if TYPE_CHECKING:
    from scrapy import Request
    from scrapy.crawler import Crawler
    from scrapy.settings import BaseSettings
    from typing_extensions import Self

# 38 MB. A false positive is a page that is never fetched, so the rate is low.
_NEW_FILE: Shape = {"capacity": 10_000_000, "fpp": 1e-6}
_CHECK_EVERY = 100_000


def _shape_in(settings: BaseSettings) -> Shape:
    shape: Shape = {"grow": settings.getbool("BITSIEVE_GROW")}
    if settings.get("BITSIEVE_CAPACITY") is not None:
        shape["capacity"] = settings.getfloat("BITSIEVE_CAPACITY")
    if settings.get("BITSIEVE_FPP") is not None:
        shape["fpp"] = settings.getfloat("BITSIEVE_FPP")
    shape["window"] = settings.get("BITSIEVE_WINDOW")
    return shape


class DupeFilter(RFPDupeFilter):
    """Lets each request through once, over all the processes that use the file."""

    _path: Path
    _shape: Shape
    _seen: BloomFilter
    _added = 0

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        self = cls(
            debug=settings.getbool("DUPEFILTER_DEBUG"), fingerprinter=crawler.request_fingerprinter
        )
        spider = crawler.spider or crawler.spidercls
        self._path = Path(settings.get("BITSIEVE_PATH") or f"{spider.name}.seen.bloom")
        self._shape = _shape_in(settings)
        return self

    def open(self) -> None:
        # The defaults must not contradict a file that was made with other settings.
        shape: Shape = self._shape if self._path.exists() else {**_NEW_FILE, **self._shape}
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._seen = BloomFilter.open_or_create(self._path, **shape)
        self._warn_if_full()

    def request_seen(self, request: Request) -> bool:
        if not self._seen.add(self.fingerprinter.fingerprint(request)):
            return True
        self._added += 1
        if self._added % _CHECK_EVERY == 0:
            self._warn_if_full()
        return False

    def close(self, reason: str) -> None:
        # Scrapy also calls this if `open` failed.
        if hasattr(self, "_seen"):
            with self._seen:
                self._warn_if_full()

    def _warn_if_full(self) -> None:
        info = self._seen.info()
        if info.over_capacity:
            self.logger.warning(
                "%s is past its capacity of %s requests, and drops a share of %.2g of new ones",
                self._path,
                info.capacity,
                info.current_fpp,
            )
