// Java stacks that are known in advance. The argument names a method of this class.
import java.lang.reflect.Method;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;

public class KnownFrames {
    static volatile long sink;

    static boolean before(long end) { return System.nanoTime() < end; }

    static long in(long ms) { return System.nanoTime() + ms * 1_000_000; }

    static void burn(int n) {
        long x = sink;
        for (int i = 0; i < n; i++) x = x * 31 + (x >>> 7) + i; // burn's line
        sink = x;
    }

    static void heavy() { burn(300_000); } // heavy's line

    static void light() { burn(100_000); }

    static void shares() {
        for (long end = in(900); before(end);) {
            heavy(); // the line of shares
            light();
        }
    }

    static void forever() { for (;;) shares(); }

    // Calls so short that most samples are in a prologue, an epilogue, a stub or an adapter.
    static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

    static void calls() {
        LongUnaryOperator[] steps = { x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x - fib(3) };
        byte[] from = new byte[512], to = new byte[512];
        long x = 0;
        for (long end = in(900); before(end); x += fib(9)) {
            for (int i = 0; i < 64; i++) x = steps[i & 3].applyAsLong(x);
            System.arraycopy(from, 0, to, 0, 256 + (int) (x & 255));
            x += new int[(int) (x & 63)].length;
        }
        sink = x;
    }

    // Inlined, the call in `never` is the first place with debug information after the divisions.
    static void never(long x) { Long.toString(x); }

    static long divide(long x, long y) {
        double d = x, e = y;
        d = e / (e / (e / (e / (e / (e / (e / (e / (e / (e / (e / (e / d + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1);
        d = e / (e / (e / (e / (e / (e / (e / (e / (e / (e / (e / (e / d + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1) + 1);
        if (d < 0) never(x);
        return Double.doubleToRawLongBits(d);
    }

    static void untaken() {
        for (long end = in(600); before(end);)
            for (int i = 1; i < 1000; i++) sink = divide(i, 7);
    }

    static native void down();

    static void up() { burn(100_000); }

    static void jni() {
        System.loadLibrary("java_callback");
        for (long end = in(600); before(end);) down();
    }

    static void nap() { LockSupport.parkNanos(50_000_000); }

    static void waits() { for (int i = 0; i < 10; i++) nap(); }

    static void descend(int depth) {
        if (depth > 0) descend(depth - 1);
        else shares();
    }

    static void deep() { descend(600); }

    // Two classes of one shape, which take each other's place in memory.
    public static class Ping implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 20_000; i++) x = x * 31 + (x >>> 7);
            return x;
        }
    }

    public static class Pong implements LongUnaryOperator {
        public long applyAsLong(long x) {
            for (int i = 0; i < 20_000; i++) x = x * 31 + (x >>> 7);
            return x;
        }
    }

    static class Loader extends ClassLoader {
        void run(String name, long ms) throws Exception {
            byte[] code = getResourceAsStream(name + ".class").readAllBytes();
            Object made = defineClass(name, code, 0, code.length).getConstructor().newInstance();
            for (long end = in(ms); before(end);) sink = ((LongUnaryOperator) made).applyAsLong(sink);
        }
    }

    static void ping(long ms) throws Exception { new Loader().run("KnownFrames$Ping", ms); }

    static void pong(long ms) throws Exception { new Loader().run("KnownFrames$Pong", ms); }

    static void reuse() throws Exception {
        for (int i = 0; i < 12; i++) {
            ping(4 + 8 * i);
            System.gc();
            pong(4 + 8 * i);
            System.gc();
        }
    }

    public static void main(String[] args) throws Exception {
        Method chosen = KnownFrames.class.getDeclaredMethod(args[0]);
        System.out.println("ready");
        chosen.invoke(null);
    }
}
