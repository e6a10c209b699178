"""Loops over pixels and records."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from contest import Call, Contest, Entry, Peer, Side, Sizes, agree, bound, noise, package, samples
from native_peers import native
from resident import in_place, to_device
from result import Target
from session import Array, Session


def _lens_maps(width: int, height: int, k: float) -> tuple[Array, Array]:
    cx, cy = width // 2, height // 2
    px, py = np.arange(width)[:, None] - cx, np.arange(height) - cy
    zoom = 1 / (1 - 0.3333 * (min(width, height) / 2 / np.hypot(cx, cy)) ** 3)
    r = np.hypot(px, py) * k / np.hypot(cx, cy)
    stretch = zoom * np.divide(np.arctan(r), r, out=np.ones_like(r), where=r != 0)
    return np.clip(stretch * px + cx, 0, width - 1), np.clip(stretch * py + cy, 0, height - 1)


def undistort(sizes: Sizes) -> Iterator[Contest]:
    width, height, k = 3680 // sizes.shrink, 2456 // sizes.shrink, -0.73
    # Smooth, so that OpenCV's fixed-point maps, which have steps of 1/32 pixel, pass the same check.
    waves = (
        np.sin(np.arange(width) / 5)[:, None] * np.cos(np.arange(height) / 7) * np.array([99, -80, 120])[:, None, None]
    )
    frame = np.asfortranarray((128 + waves).astype(np.uint8))
    maps, rows = _lens_maps(width, height, k), samples(height)

    def opencv(_session: Session, args: list[Any], results: list[Array], fixed: bool) -> Call:
        cv2 = package("cv2", "opencv-python-headless")
        ready = [np.ascontiguousarray(each.T, np.float32) for each in maps]
        if fixed:
            ready = cv2.convertMaps(*ready, cv2.CV_16SC2)
        return lambda: cv2.remap(args[0].T, *ready, cv2.INTER_LINEAR, results[0].T)

    def npp(session: Session, args: list[Any], results: list[Any]) -> Call:
        remap = native(session, "npp_pictures").remap
        ready = [to_device(session.device, np.asfortranarray(each, np.float32)) for each in maps]
        call = bound(remap, args[0], *map(in_place, ready), results[0], width, height)
        return lambda: (call(), ready)  # which keeps the maps alive

    def check(results: Sequence[Array]) -> None:
        (wx, x0), (wy, y0) = (np.modf(each[:, rows]) for each in maps)
        want = sum(
            frame[:, np.minimum(x0 + i, width - 1).astype(int), np.minimum(y0 + j, height - 1).astype(int)]
            * (wx if i else 1 - wx)
            * (wy if j else 1 - wy)
            for i in (0, 1)
            for j in (0, 1)
        )
        agree(results[0][:, :, rows], np.asarray(want), 1.5 / 255)

    peers: dict[str, Peer] = {
        "OpenCV, float maps": functools.partial(opencv, fixed=False),
        "OpenCV, fixed-point maps": functools.partial(opencv, fixed=True),
    }
    gpu = Side({"NPP remap": npp}, [Target(0.8)])
    yield Contest("undistort", [frame, np.float32(k)], [(frame.shape, np.uint8)], check, Side(peers, [Target(1)]), gpu)


def integral_images(sizes: Sizes) -> Iterator[Contest]:
    picture = noise((3680 // sizes.shrink, 2456 // sizes.shrink), np.uint8)
    shape = (picture.shape[0] + 1, picture.shape[1] + 1)
    wanted = [np.pad((picture.astype(np.int64) ** power).cumsum(0).cumsum(1), (1, 0)) for power in (1, 2)]

    def check(results: Sequence[Array], squares: Any = np.int64) -> None:
        agree(results[0], wanted[0], 0)
        agree(results[1].view(squares), wanted[1], 0)

    check_doubles = functools.partial(check, squares=float)  # neither peer has 64-bit integers here

    def opencv(_session: Session, args: list[Any], results: list[Array]) -> Entry:
        cv2 = package("cv2", "opencv-python-headless")
        tables = results[0].T, results[1].view(float).T
        return Entry(lambda: cv2.integral2(args[0].T, *tables, cv2.CV_32S, cv2.CV_64F), check=check_doubles)

    def npp(session: Session, args: list[Any], results: list[Any]) -> Entry:
        integrals = native(session, "npp_pictures").integrals
        return Entry(bound(integrals, args[0], *results, *picture.shape), check=check_doubles)

    tables = [(shape, np.int32), (shape, np.int64)]
    yield Contest(
        "integral_images",
        [picture],
        tables,
        check,
        Side({"OpenCV": opencv}, [Target(1.5)]),
        Side({"NPP": npp}, [Target(4)]),
    )


def warp_map(sizes: Sizes) -> Iterator[Contest]:
    width, height, offset = 1080, 1920 // sizes.shrink**2, 24.5
    disparity = noise((width, height), np.uint8)

    def plain(session: Session, args: list[Any], results: list[Array]) -> Call:
        library = native(session, "plain_loops" if session.kind == "cpu" else "plain_warp")
        return bound(library.warp_map, args[0], *results, width, height, offset)

    def check(results: Sequence[Array]) -> None:
        for y in samples(height):
            want = np.tile([[-1.0], [-1.0], [0.0]], width)
            for x, d in reversed(list(enumerate(disparity[:, y].tolist()))):
                want[:, min(int(x + offset * d / 255), width - 1)] = x, y, d
            agree(np.stack([result[:, y] for result in results]), want, 0)

    results = [(disparity.shape, dtype) for dtype in (np.float32, np.float32, np.int16)]
    yield Contest(
        "warp_map",
        [disparity, offset],
        results,
        check,
        Side({"plain C": plain}, [Target(1)]),
        Side({"a thread a line": plain}, [Target(3)]),
    )


def node_distance(sizes: Sizes) -> Iterator[Contest]:
    for count in (1 << 16, 1 << 24):
        yield node_contest(count // sizes.shrink**2)


def node_contest(count: int) -> Contest:
    nodes, point = noise((4, count), float), np.array([[-1], [-2], [3.5]])

    def plain(session: Session, args: list[Any], results: list[Array]) -> Call:
        return bound(native(session, "plain_loops").node_distance, *args, results[0], count)

    def check(results: Sequence[Array]) -> None:
        some = nodes[:3, samples(count)]
        agree(results[0][:, samples(count)], np.vstack([some, ((some - point) ** 2).sum(0)]), 1e-15)

    return Contest(
        "node_distance", [nodes, point], [(nodes.shape, float)], check, Side({"plain C": plain}, [Target(1)])
    )
