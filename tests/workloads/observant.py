"""What a program could notice of a profiler. The argument names one; it prints what it saw."""

import ctypes
import os
import select
import signal
import sys
import threading
import time


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(2000))


def signals():
    every, seen = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}, []
    for number in every:
        signal.signal(number, lambda number, _: seen.append(number))
    burn(0.1)
    os.kill(os.getpid(), signal.SIGUSR1)
    signal.pthread_sigmask(signal.SIG_BLOCK, every)
    blocked()
    print(seen == [signal.SIGUSR1], signal.sigpending(), signal.sigtimedwait(every, 0))


def blocked():
    burn(0.1)


def interruptions():
    """Python would hide an EINTR, so this calls the C library. Ignored signals come all the time."""
    burn(0.1)
    libc, event, parent = ctypes.CDLL(None), ctypes.create_string_buffer(16), os.getpid()
    readable, writable = os.pipe()
    poller = select.epoll()
    poller.register(readable, select.EPOLLIN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    child = os.fork()
    if not child:
        for turn in range(1 << 20):
            os.kill(parent, (signal.SIGCHLD, signal.SIGHUP, signal.SIGWINCH)[turn % 3])
            time.sleep(0.02)
            if turn == 25:
                os.write(writable, b"x")
    idle, start = select.epoll(), time.monotonic()
    timed = libc.epoll_wait(idle.fileno(), event, 1, 200)
    was_whole = time.monotonic() - start >= 0.2
    endless = libc.epoll_wait(poller.fileno(), event, 1, -1)
    os.kill(child, signal.SIGKILL)
    print(timed, was_whole, endless)


def flood():
    """Writes a million bytes in one call while SIGCHLD keeps coming, and a busy thread may take it."""
    burn(0.1)
    parent = os.getpid()
    if not os.fork():
        os.close(1)
        for _ in range(20):
            time.sleep(0.005)
            os.kill(parent, signal.SIGCHLD)
        open("signalled", "w").close()
        os._exit(0)
    threading.Thread(target=burn, args=(60,), daemon=True).start()
    os.write(1, bytes(1_000_000))


def like_musl():
    """Threads that have told the kernel of no robust list."""

    def listless(work):
        set_robust_list = {"x86_64": 273, "aarch64": 99}[os.uname().machine]
        assert not ctypes.CDLL(None).syscall(set_robust_list, None, 24)
        work()

    def first():
        burn(0.1)

    def second():
        burn(0.1)

    def third():
        burn(0.1)

    threads = [threading.Thread(target=listless, args=(work,)) for work in (second, third)]
    for thread in threads:
        thread.start()
    listless(first)


def deep(left=300):
    """Each level goes through C, so the native stack is far larger than a sample's copy."""
    return list(map(deep, [left - 1])) if left else blocked()


def hog():
    burn(0.05)
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    for _ in range(4):
        blocked()


def daemon():
    burn(0.05)
    ended, holder = os.pipe()
    if not os.fork():
        if not os.fork():
            blocked()
        os._exit(0)
    os.close(holder)
    os.wait()
    os.read(ended, 1)


def execute():
    burn(0.02)
    os.execv(sys.argv[2], sys.argv[2:])


def execute_in_thread():
    threading.Thread(target=execute).start()
    burn(60)


def spin():
    open("ready", "w").close()
    while not os.path.exists("go"):
        burn(0.01)


def watch():
    """Runs spin() in a child, and prints its pid and then every change of its state."""
    child = os.fork()
    if not child:
        spin()
        os._exit(0)
    print(child, flush=True)
    print(os.waitpid(child, os.WUNTRACED | os.WCONTINUED)[1])


def secretive():
    burn(0.05)
    set_dumpable = 4
    ctypes.CDLL(None).prctl(set_dumpable, 0, 0, 0, 0)
    burn(0.2)


def doze(lock):
    lock.acquire()


def sleepers():
    lock = threading.Lock()
    lock.acquire()
    threading.Thread(target=doze, args=(lock,), daemon=True).start()
    time.sleep(0.05)
    open("ready", "w").close()
    signal.pause()


globals()[sys.argv[1]]()
