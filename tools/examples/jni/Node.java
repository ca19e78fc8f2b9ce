/** An object with a peer in the native heap. Its link to the next node exists only there. */
public final class Node {
    static {
        System.loadLibrary("node");
    }

    private transient Object mirror; // the adapter's
    private final long peer = makePeer();
    private Node previous;

    // Not static, and `next` is passed too, so that both stay reachable during the call.
    private native long makePeer();
    private native void link(long peer, Node next, long nextPeer);
    private native Node next(long peer);

    /** Runs a major cycle with its round, and returns how many peers are left. */
    private static native long collect();

    /** A cycle through both heaps, which neither collector could free alone. */
    private static Node makeCycle() {
        Node first = new Node();
        Node second = new Node();
        first.link(first.peer, second, second.peer);
        second.previous = first;
        return first;
    }

    public static void main(String[] arguments) {
        Node kept = makeCycle();
        for (int i = 0; i < 1000; i++)
            makeCycle();
        System.out.println("peers left of 2002: " + collect());
        System.out.println("the kept cycle is whole: " + (kept.next(kept.peer).previous == kept));
    }
}
