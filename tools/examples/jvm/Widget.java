import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;

/**
 * The Java twin of a native view. A button's view refers to a label's view in the native heap, and
 * the label's widget refers back to the button's widget in this one.
 */
final class Widget {
    private static final int KEPT = 32;
    private static final AtomicReferenceArray<Widget> keptButtons =
            new AtomicReferenceArray<>(KEPT);
    private static final AtomicLong nextKept = new AtomicLong();
    private static final AtomicLong lost = new AtomicLong();
    private static final ArrayList<WeakReference<Widget>> watched = new ArrayList<>();
    private static final ArrayList<Thread> checkers = new ArrayList<>();
    private static long collected;
    private static volatile boolean stopping;

    /** The adapter's. */
    private transient Object mirror;
    /** A struct ramp_peer pointer, set by native code. */
    private long peer;
    private final long id;
    private final Widget listener;

    Widget(long id, Widget listener) {
        this.id = id;
        this.listener = listener;
        synchronized (watched) {
            watched.add(new WeakReference<>(this));
        }
    }

    /** Not static: `this` must stay reachable during the call, or the peer could be freed. */
    private native Widget findLabel(long peer, long id);

    /** Goes once round a button's cycle, through both heaps. */
    private void checkButton() {
        Widget label = findLabel(peer, id);
        if (label == null || label.id != id || label.listener != this)
            lost.incrementAndGet();
    }

    void checkLabel() {
        listener.checkButton();
    }

    /** Holds this button in place of the oldest. Only the native heap then leads to its label. */
    void keep() {
        Widget dropped = keptButtons.getAndSet((int) (nextKept.getAndIncrement() % KEPT), this);
        if (dropped != null)
            dropped.checkButton();
    }

    private static void checkKeptButtons() {
        for (int i = 0; i < KEPT; i++) {
            Widget button = keptButtons.get(i);
            if (button != null)
                button.checkButton();
        }
    }

    static void startChecker() {
        Thread checker = new Thread(() -> {
            while (!stopping) {
                checkKeptButtons();
                LockSupport.parkNanos(2_000_000);
            }
            checkKeptButtons();
        });
        checkers.add(checker);
        checker.start();
    }

    static void stopCheckers() throws InterruptedException {
        stopping = true;
        for (Thread checker : checkers)
            checker.join();
    }

    static void dropKeptButtons() {
        for (int i = 0; i < KEPT; i++)
            keptButtons.set(i, null);
    }

    static long countLost() {
        return lost.get();
    }

    static long countCollected() {
        synchronized (watched) {
            int before = watched.size();
            watched.removeIf(reference -> reference.get() == null);
            collected += before - watched.size();
            return collected;
        }
    }
}
