"""Burns and sleeps in a callback from C. It imports little, for emulated machines. Tests know its lines."""
import time


def burn():
    end = time.thread_time() + 0.3
    while time.thread_time() < end:
        for _ in range(2000):
            pass


def nap(): time.sleep(0.2)


def key(item):
    burn()
    nap()


sorted([0], key=key)
