"""A tuned do-it-yourself peer: streams bags into hashlib, on all cores where the format allows.

Usage: stream.py ALGORITHM|list FOLDER
"""

import hashlib
import os
import sys
import tarfile
import zipfile
from multiprocessing import Pool
from typing import IO

Task = tuple[str, str, int, int]


def digest(algorithm: str, stream: IO[bytes]) -> str:
    state = hashlib.new(algorithm)
    while block := stream.read(1 << 20):
        state.update(block)
    return state.hexdigest()


def claims(manifest: bytes) -> list[tuple[str, str]]:
    lines = (line.split(None, 1) for line in manifest.decode().splitlines())
    return [(name, value) for value, name in lines]


def verify(task: Task) -> bool:
    algorithm, path, share, shares = task
    manifest = f"manifest-{algorithm}.txt"
    if path.endswith(".zip"):
        with zipfile.ZipFile(path) as bag:
            root = bag.namelist()[0].split("/")[0]
            mine = claims(bag.read(f"{root}/{manifest}"))[share::shares]
            return all(digest(algorithm, bag.open(f"{root}/{name}")) == value for name, value in mine)
    found: dict[str, str] = {}
    recorded: list[tuple[str, str]] = []
    with tarfile.open(path, "r:*") as tar:
        for member in tar:
            name = member.name.partition("/")[2]
            if (stream := tar.extractfile(member)) is None:
                continue
            if name == manifest:
                recorded = claims(stream.read())
            else:
                found[name] = digest(algorithm, stream)
    return bool(recorded) and all(found[name] == value for name, value in recorded)


def describe(task: Task) -> bool:
    """Reads bag-info.txt and the names of the members, which decide what a package is."""
    path = task[1]
    if path.endswith(".zip"):
        with zipfile.ZipFile(path) as bag:
            return bool(bag.read(next(name for name in bag.namelist() if name.endswith("bag-info.txt"))))
    with tarfile.open(path, "r:*") as tar:
        streams = (tar.extractfile(member) for member in tar if member.name.endswith("bag-info.txt"))
        return bool([stream.read() for stream in streams if stream])


def main(job: str, folder: str) -> int:
    paths = sorted(os.path.join(folder, name) for name in os.listdir(folder))
    cores = len(os.sched_getaffinity(0))
    shares = cores if len(paths) == 1 and paths[0].endswith(".zip") else 1
    tasks = [(job, path, share, shares) for path in paths for share in range(shares)]
    work = describe if job == "list" else verify
    if len(tasks) == 1:
        return not work(tasks[0])
    with Pool(cores) as pool:
        return not all(pool.map(work, tasks))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
