"""Things that a program could notice of a tracer. The argument names one; it prints what it saw."""

import ctypes
import os
import select
import signal
import subprocess
import sys
import threading
import time


def burn(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(2000))


def tracer(task="thread-self"):
    with open(f"/proc/{task}/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("TracerPid"))


def await_tracer():
    deadline = time.monotonic() + 20
    while not tracer():
        assert time.monotonic() < deadline, "never traced"
        time.sleep(0.005)


def signals():
    await_tracer()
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
    await_tracer()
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
    """Prints a million bytes while SIGCHLD keeps coming, beside that many busy threads."""
    burn(0.1)
    parent = os.getpid()
    if not os.fork():
        os.close(1)
        for _ in range(20):
            time.sleep(0.005)
            os.kill(parent, signal.SIGCHLD)
        open("signalled", "w").close()
        os._exit(0)
    for _ in range(int(sys.argv[2])):
        threading.Thread(target=burn, args=(60,), daemon=True).start()
    print("x" * 999_999)


def retitle():
    """Overwrites its arguments and environment, as servers do to show a title in ps."""
    with open("/proc/self/stat") as stat:
        start, _, _, end = map(int, stat.read().rpartition(")")[2].split()[45:49])
    ctypes.memset(start, 0, end - start)
    spin()


def job_control():
    child = os.fork()
    if not child:
        await_tracer()
        os.kill(os.getpid(), signal.SIGSTOP)
        while not os.path.exists("go"):
            burn(0.01)
        os._exit(7)
    seen = [os.WSTOPSIG(os.waitpid(child, os.WUNTRACED)[1])]
    os.kill(child, signal.SIGCONT)
    seen.append(os.WIFCONTINUED(os.waitpid(child, os.WCONTINUED)[1]))
    time.sleep(0.05)
    os.kill(child, signal.SIGSTOP)
    seen.append(os.WSTOPSIG(os.waitpid(child, os.WUNTRACED)[1]))
    open("go", "w").close()
    time.sleep(0.1)
    seen.append(os.waitpid(child, os.WNOHANG)[0])
    os.kill(child, signal.SIGCONT)
    print(*seen, os.WEXITSTATUS(os.waitpid(child, 0)[1]))


def execute():
    await_tracer()
    burn(0.02)
    os.execv(sys.argv[2], sys.argv[2:])


def execute_in_thread():
    threading.Thread(target=execute).start()
    burn(60)


def execute_while_seized():
    """Threads are seized in the order of their birth."""
    threads = [threading.Thread(target=signal.pause, daemon=True) for _ in range(150)]
    for thread in threads:
        thread.start()
    open("ready", "w").close()
    while not tracer(threads[0].native_id):
        pass
    os.execv(sys.argv[2], sys.argv[2:])


def spawn():
    """Each child takes a millisecond to reach its exec."""
    await_tracer()
    for _ in range(20):
        subprocess.run(sys.argv[2:], preexec_fn=lambda: time.sleep(0.001), check=True)


def end():
    await_tracer()
    threading.Thread(target=burn, args=(60,), daemon=True).start()
    burn(0.05)
    status = int(sys.argv[2])
    os._exit(status) if status >= 0 else os.kill(os.getpid(), -status)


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
    print(os.waitpid(child, os.WUNTRACED)[1])


def secretive():
    await_tracer()
    set_dumpable = 4
    ctypes.CDLL(None).prctl(set_dumpable, 0, 0, 0, 0)
    burn(0.2)


def account():
    await_tracer()
    burn(0.5)
    print(int(time.process_time() * 1000))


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
