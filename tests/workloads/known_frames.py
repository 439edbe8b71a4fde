"""Burns CPU time under stacks of every kind, and prints each as the interpreter itself sees it."""
import asyncio
import os
import sys
import threading
import time


def tell():
    frames, frame = [], sys._getframe(2)
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.append(f"{name}@{os.path.basename(code.co_filename)}:{frame.f_lineno}")
        frame = frame.f_back
    os.write(1, (";".join(reversed(frames)) + "\n").encode())


def burn(seconds=0.05):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(2000):
            pass


def work(seconds=0.05):
    tell()
    burn(seconds)


def generator():
    work()
    yield


def clé(item):
    work(0.025)
    return item


def 関数():
    work()


class Parser:
    def __init__(self):
        work()

    @property
    def size(self):
        work()


async def inner():
    await asyncio.sleep(0)
    work()


async def outer():
    await inner()


def recurse(depth):
    return recurse(depth - 1) if depth else work()


def generated():
    """Each function is freed before the next is made, which so gets its addresses."""
    for number in range(10, 16):
        scope = {"work": work}
        exec(compile(f"def made{number}():\n work(0.02)\nmade{number}()", f"made{number}.py", "exec"), scope)
        scope.clear()


def main():
    for _ in generator():
        pass
    sorted(range(2), key=clé)
    関数()
    Parser().size
    asyncio.run(outer())
    recurse(600)
    generated()
    if not os.fork():
        work()
        os._exit(0)
    os.wait()
    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def nap():
    time.sleep(0.2)


def too_deep():
    sys.setrecursionlimit(5000)
    recurse(2000)
    recurse(2000)


def forever():
    while True:
        burn()


globals()[sys.argv[1]]()
