/** Replaces the entries of a table, so that the old generation needs collecting too. */
public class Churn {
    public static void main(String[] arguments) {
        Object[] table = new Object[100_000];
        for (int i = 0; i < Integer.parseInt(arguments[0]) * 100_000; i++)
            table[(int)(i * 7919L % table.length)] = new byte[200];
        System.gc();
    }
}
